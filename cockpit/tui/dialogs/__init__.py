"""Screens that ask one thing and close, and their fields."""
