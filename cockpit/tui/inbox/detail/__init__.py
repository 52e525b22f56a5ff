"""The pane beside the inbox, which shows one request: its header, findings and conversation."""
