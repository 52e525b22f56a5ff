"""A scratch repository to try cockpit on."""
