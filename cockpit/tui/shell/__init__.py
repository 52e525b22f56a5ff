"""What every screen stands on: the Host, the table of keys, jobs and themes."""
