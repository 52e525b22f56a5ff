"""The commands that write a review: findings, rounds and their notes."""
