"""Checking the gate."""
