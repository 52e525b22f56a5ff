"""Scoring reviewers, on one request and across many."""
