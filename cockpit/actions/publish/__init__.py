"""All that leaves the machine: sending a review, replying, and pushing notes."""
