"""The values that every subject shares: requests, findings, rounds and rows."""
