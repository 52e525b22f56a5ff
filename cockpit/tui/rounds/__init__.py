"""The commands and forms that add, edit and close findings."""
