"""The author's walk through a review."""
