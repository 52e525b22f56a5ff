"""The commands that look after cockpit itself."""
