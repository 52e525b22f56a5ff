"""Git: objects, notes, diffs and remotes."""
