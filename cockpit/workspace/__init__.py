"""What every action stands on: settings, the store, clones and forges, kept in step."""
