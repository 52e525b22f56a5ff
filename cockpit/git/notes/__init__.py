"""The notes ref: its tree, its index, and its copies on remotes."""
