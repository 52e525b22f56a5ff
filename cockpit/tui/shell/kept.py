"""Keeping what is typed into a form, so that it is there after esc, quit or a kill."""

from cockpit.errors import CockpitError
from cockpit.tui.shell.host import Host
from cockpit.workspace.ui_state import Typing, typing


class Kept:
    def __init__(self, app: Host, *name: object) -> None:
        self._app = app
        self._name = " ".join(map(str, name))
        self._warned = False

    @classmethod
    def unfinished(cls, app: Host, *name: object) -> list[str]:
        """The last part of the name of each form under `name` that holds something."""
        start = f"{cls(app, *name)._name} "
        forms = typing(app.workspace).all().items()
        return [
            key.removeprefix(start) for key, form in forms if key.startswith(start) and form.values
        ]

    def load(self) -> Typing:
        return typing(self._app.workspace).get(self._name) or Typing()

    @property
    def text(self) -> str:
        """What a form of one field holds."""
        return self.load().values.get("text", "")

    def keep(self, text: str) -> None:
        self.save(Typing({"text": text} if text else {}))

    def save(self, form: Typing) -> None:
        try:
            typing(self._app.workspace).set(self._name, form)
        except CockpitError as error:
            if not self._warned:
                self._app.warn(f"This text is on screen only. {error}")
            self._warned = True

    def clear(self) -> None:
        typing(self._app.workspace).remove(self._name)
