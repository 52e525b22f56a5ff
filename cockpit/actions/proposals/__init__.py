"""Importing, triaging and scoring other reviewers' proposals."""
