"""The review pipeline. Cockpit runs the process and checks the claims; the model reads and judges."""
