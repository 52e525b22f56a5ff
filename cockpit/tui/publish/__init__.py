"""Finishing a round, sending it, pushing notes and replying."""
