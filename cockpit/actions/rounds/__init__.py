"""Drafting findings, recording a round, and reading notes."""
