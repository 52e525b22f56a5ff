"""The commands that read and settle the inbox."""
