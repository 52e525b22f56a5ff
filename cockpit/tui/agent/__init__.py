"""Starting an agent review, and asking the agent."""
