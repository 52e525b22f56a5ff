"""The terminal app. A package imports only those after it: publish, inbox, proposals, diff,
rounds and agent, dialogs, widgets, shell.
"""
