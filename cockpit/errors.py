"""The one kind of error that is written for people."""


class CockpitError(Exception):
    """Something was not found, was refused or failed. It names its cause and what to do next."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy
