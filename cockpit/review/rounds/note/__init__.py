"""The note format: reading, writing and merging. docs/notes.md describes it."""
