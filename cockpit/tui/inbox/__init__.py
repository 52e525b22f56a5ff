"""The inbox screen, its detail pane, and the commands that start from a request."""
