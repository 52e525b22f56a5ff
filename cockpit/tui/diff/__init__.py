"""The diff screen, and the walk over open findings."""
