"""The rules of the author's side: what is open, and how a suggestion fits a file."""
