"""The rules for getting a request in: merging, stacks, and reading a job's log."""
