"""The diff screen with its keys, and the re-review walk over open findings."""
