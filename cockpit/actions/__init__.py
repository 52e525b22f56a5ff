"""What a reviewer does, a module each. The app and the commands both call these."""
