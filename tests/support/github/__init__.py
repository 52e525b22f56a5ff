"""A stand-in for GitHub on loopback. `site.GitHub` is the way in, and has an example."""
