"""Settings, the doctor, pruning and the demo."""
