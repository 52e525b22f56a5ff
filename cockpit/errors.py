"""The errors that are written for people. Any other exception is a fault in cockpit."""


class CockpitError(Exception):
    """Names its cause and what to do next. What is raised is one of the three kinds below."""

    def __init__(self, cause: str, remedy: str = "", *, option: str = "") -> None:
        """`option` names the action's argument that gets past it; `{option}` in `remedy`."""
        self.cause, self.option, self._remedy = cause, option, remedy
        self.remedy = self.remedy_naming(f"`{option}`")
        super().__init__(f"{cause} {self.remedy}".strip())

    def remedy_naming(self, option: str) -> str:
        """The remedy, with the option as a face spells it, such as `--force`."""
        return self._remedy.replace("{option}", option) if self.option else self._remedy


class NotFound(CockpitError):
    """What was named does not exist."""


class Refused(CockpitError):
    """A rule forbids it, or the input is not valid. Nothing was changed."""


class BadLine(Refused):
    """A line of a file that a person wrote is not valid."""

    def __init__(self, name: str, line: int, problem: str, remedy: str) -> None:
        super().__init__(f"{name}, line {line}: {problem}.", remedy)


class Unavailable(CockpitError):
    """Git, a forge, the disk or an agent did not do what was asked."""
