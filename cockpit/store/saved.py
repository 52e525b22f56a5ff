"""`saved.toml`: the settings that cockpit writes."""

from collections.abc import Sequence

from cockpit.review.errors import CockpitError
from cockpit.store.home import Home
from cockpit.store.locks import locked
from cockpit.store.settings import Table, read_toml


def forget_setting(home: Home, keys: Sequence[str]) -> None:
    import tomli_w

    with locked(home, "settings"):
        saved = read_toml(home.saved)
        if not _removed(saved, keys):
            raise CockpitError(
                f"{home.saved} does not set {'.'.join(keys)}.",
                f"If {home.config} does, edit that: cockpit never rewrites it.",
            )
        pending = home.saved.with_suffix(".tmp")
        pending.write_text(tomli_w.dumps(saved), encoding="utf-8")
        pending.replace(home.saved)


def _removed(table: Table, keys: Sequence[str]) -> bool:
    """A table that is left empty goes too."""
    first, *rest = keys
    inner = table.get(first)
    if inner is None or (rest and not (isinstance(inner, dict) and _removed(inner, rest))):
        return False
    if not (rest and inner):
        del table[first]
    return True
