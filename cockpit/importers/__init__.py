"""Bots' comments, SARIF and rdjson, read into proposals."""
