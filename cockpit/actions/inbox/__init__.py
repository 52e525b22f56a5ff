"""Polling, listing, finding and settling requests."""
