"""What the hosted test forges have in common, so that one test can run over both."""

from dataclasses import dataclass

from tests.support.world import CHANGED


@dataclass(frozen=True)
class Posted:
    """A review, as the forge holds it."""

    stance: str
    commit: str
    body: str
    inline: list
    """(path, line, body) for each comment. A deleted line's number is negative."""


def settings(kind, host, api, more=""):
    """`more` holds top-level settings, which TOML wants before any table."""
    return (
        f'{more}\n[[forges]]\nkind = "{kind}"\nhost = "{host}"\napi = "{api}"\n'
        'token_env = "FORGE_TOKEN"\n'
    )


def some_change(branch):
    return {"app.py": CHANGED} if branch == "feature" else {f"{branch}.txt": f"{branch}\n"}
