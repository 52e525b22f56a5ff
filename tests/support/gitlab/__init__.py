"""A stand-in for GitLab on loopback, held to its published schemas."""
