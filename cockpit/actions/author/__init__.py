"""The author's side: asking for a review, reading it, and acting on it."""
