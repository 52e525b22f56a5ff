"""What every screen stands on: the keyboard, jobs, and the table of keys."""
