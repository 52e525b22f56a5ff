"""A keyboard cockpit for reviewing pull requests."""

__version__ = "0.1.0"
