"""The screens that triage proposals and score their reviewers."""
