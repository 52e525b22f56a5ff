"""Getting a request in: its checks, its labels and reviewers, and the merge."""
