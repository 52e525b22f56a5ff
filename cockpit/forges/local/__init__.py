"""The branches and pull refs of a clone, with no account."""
