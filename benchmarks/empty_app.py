"""The floor, F: the least that a Textual app can be."""

from textual.app import App
from textual.widgets import Static


class Empty(App):
    def compose(self):
        yield Static("An empty app")


Empty().run()
