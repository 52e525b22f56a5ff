"""Rules of the inbox: what a poll decides, statuses, order, history and undo."""
