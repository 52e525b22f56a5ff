"""`saved.toml`: the settings that cockpit writes."""

from collections.abc import Sequence

from cockpit.review.errors import CockpitError
from cockpit.store.home import Home
from cockpit.store.locks import locked
from cockpit.store.settings import read_toml


def forget_setting(home: Home, keys: Sequence[str]) -> None:
    import tomli_w

    with locked(home, "settings"):
        table = saved = read_toml(home.saved)
        for key in keys[:-1]:
            table = table[key] if isinstance(table.get(key), dict) else {}
        if table.pop(keys[-1], None) is None:
            raise CockpitError(
                f"{home.saved} does not set {'.'.join(keys)}.",
                f"If {home.config} does, edit that: cockpit never rewrites it.",
            )
        pending = home.saved.with_suffix(".tmp")
        pending.write_text(tomli_w.dumps(saved), encoding="utf-8")
        pending.replace(home.saved)
