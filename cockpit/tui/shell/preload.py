"""Loading, while the user is still reading the inbox, what their next key will need."""

from importlib import import_module

from cockpit.tui.shell.keys import ACTIONS

_SCREENS = ("rounds.finding_form",)


def preload() -> None:
    """For a background thread, after the first frame."""
    flows = (action.flow for action in ACTIONS if action.flow)
    for module in (*_SCREENS, *flows):
        import_module(f"cockpit.tui.{module}")
