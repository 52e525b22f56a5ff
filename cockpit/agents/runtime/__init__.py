"""Running an agent program safely, and getting one validated answer from it."""
