"""The screen on which proposals are triaged."""
