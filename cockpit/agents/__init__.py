"""Running an agent, and the review pipeline."""
