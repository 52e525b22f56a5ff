"""What the stand-ins for GitHub and GitLab share."""
