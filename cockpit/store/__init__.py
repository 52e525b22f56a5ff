"""What is private to one reviewer: rows, drafts and history in SQLite, settings in TOML."""
