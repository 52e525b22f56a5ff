"""Adding and closing findings, and the re-review walk."""
