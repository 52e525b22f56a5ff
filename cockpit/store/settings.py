"""Settings: `config.toml`, which is the user's, over `saved.toml`, which cockpit writes."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from cockpit.review.errors import CockpitError
from cockpit.review.listing import MUTE_DRAFTS, MUTE_KINDS, mute_label
from cockpit.review.request import ForgeKind
from cockpit.review.text import decode_saved
from cockpit.store.home import Home
from cockpit.store.locks import locked

Table = dict[str, Any]
NO_REMOTE = "none"
_SLUG = re.compile(r"(?:[\w.:-]+/)?[\w.-]+/[\w.-]+")
_FASTEST_POLL = 1


@dataclass(frozen=True)
class ForgeSettings:
    kind: ForgeKind
    host: str = ""
    api: str = ""
    token_env: str = ""


@dataclass(frozen=True)
class RepoSettings:
    """What can differ between repositories. At the top of the file, these are the defaults."""

    notes_remote: str = ""
    default_branch: str = ""
    share: Literal["send", "notes"] = "send"
    push: bool = False
    send: bool = False


@dataclass(frozen=True)
class Settings(RepoSettings):
    theme: str = "cockpit-dark"
    poll_seconds: float = 120
    watch: tuple[str, ...] = ()
    mute: tuple[str, ...] = ()
    notify: bool = True
    side_by_side: bool = False
    reviewers: tuple[str, ...] = ()
    dialects: dict[str, str] = field(default_factory=dict)
    forges: tuple[ForgeSettings, ...] = ()
    keys: dict[str, str | tuple[str, ...]] = field(default_factory=dict)
    repos: dict[str, Table] = field(default_factory=dict)

    def for_repo(self, repo: str, folder: Path | None = None) -> RepoSettings:
        """A `[repos]` table is named by `owner/name`, `host/owner/name` or the clone's folder."""
        values = {item.name: getattr(self, item.name) for item in fields(RepoSettings)}
        for name, table in self.repos.items():
            named = name.lower() in (repo.lower(), repo.lower().partition("/")[2])
            if named or (folder and Path(name).expanduser().resolve() == folder.resolve()):
                values |= {key: value for key, value in table.items() if key in values}
        return RepoSettings(**values)


_TABLES: dict[str, type] = {"forges": ForgeSettings, "repos": RepoSettings}


def load_settings(home: Home) -> tuple[Settings, list[str]]:
    """The settings, and a warning for each key that means nothing."""
    merged: Table = {}
    warnings: list[str] = []
    for path in (home.saved, home.config):
        table = _tidy(read_toml(path))
        _validate(table, path)
        warnings += (f"{path}: {warning}" for warning in _unknown_keys(table))
        merged = _overlay(merged, table)
    return _validate(merged, home.config), warnings


def save_setting(home: Home, keys: Sequence[str], value: object) -> str:
    """Write one value to `saved.toml`. Returns a warning if `config.toml` overrules it."""
    import tomli_w

    nested: Any = value
    for key in reversed(keys):
        nested = {key: nested}
    if unknown := next(_unknown_keys(nested), None):
        raise CockpitError(f"Not saved: {unknown}")
    _validate(_tidy(nested), home.saved)
    with locked(home, "settings"):
        text = tomli_w.dumps(_overlay(read_toml(home.saved), nested))
        home.saved.parent.mkdir(parents=True, exist_ok=True)
        pending = home.saved.with_suffix(".tmp")
        pending.write_text(text, encoding="utf-8")
        pending.replace(home.saved)
    theirs: Any = _tidy(read_toml(home.config))
    for key in keys:
        theirs = theirs.get(key) if isinstance(theirs, dict) else None
    if theirs is None or theirs == value:
        return ""
    return f"Saved, but {home.config} sets {'.'.join(keys)} = {theirs!r}, and that wins."


def read_toml(path: Path) -> Table:
    try:
        return tomllib.loads(decode_saved(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise CockpitError(f"Cannot read {path}: {error.strerror}.", "Check the file.") from None
    except tomllib.TOMLDecodeError as error:
        raise CockpitError(f"{path} is not valid TOML: {error}.", "Correct that line.") from None


def _tidy(value: Any, key: str = "") -> Any:
    """Forgive stray spaces, and letter case in keys and in words from a fixed list."""
    if isinstance(value, dict):
        named = key in ("repos", "dialects")  # these keys are the user's own names
        return {
            (k if named else k.strip().lower().replace("-", "_")): _tidy(v, k.lower())
            for k, v in value.items()
        }
    if isinstance(value, list):
        return [_tidy(item, key) for item in value]
    if isinstance(value, str):
        return value.strip().lower() if key in ("kind", "share", "theme", "host") else value.strip()
    return value


def _overlay(under: Table, over: Mapping[str, Any]) -> Table:
    result = dict(under)
    for key, value in over.items():
        both_tables = isinstance(value, dict) and isinstance(under.get(key), dict)
        result[key] = _overlay(under[key], value) if both_tables else value
    return result


def _validate(table: Table, path: Path) -> Settings:
    def wrong(problem: str) -> CockpitError:
        return CockpitError(f"{path}: {problem}.", "Correct or remove that setting.")

    try:
        settings = msgspec.convert(table, Settings)
        for name, repo in settings.repos.items():
            try:
                msgspec.convert(repo, RepoSettings)
            except msgspec.ValidationError as error:
                raise wrong(f'in [repos."{name}"], {_worded(error)}') from None
    except msgspec.ValidationError as error:
        raise wrong(_worded(error)) from None
    if not _FASTEST_POLL <= settings.poll_seconds < float("inf"):
        raise wrong(f"`poll_seconds` must be a number from {_FASTEST_POLL} up")
    for name in settings.watch:
        if not _SLUG.fullmatch(name):
            raise wrong(f"`watch` has {name!r}, which is not owner/name or host/owner/name")
    mute = tuple(map(mute_label, settings.mute))
    for label in mute:
        if label != MUTE_DRAFTS and not label.startswith(MUTE_KINDS):
            raise wrong(f"`mute` has {label!r}; an entry is team:, author:, repo: or drafts")
    forges = tuple(replace(forge, host=_bare_host(forge)) for forge in settings.forges)
    for forge in forges:
        if forge.kind is ForgeKind.GITEA and not forge.host:
            raise wrong("a gitea forge needs a `host`")
        if forge.api and not forge.api.startswith(("https://", "http://")):
            raise wrong("a forge's `api` must be a URL that starts with https://")
        if not re.fullmatch(r"([A-Za-z_]\w{0,38})?", forge.token_env):
            raise wrong("`token_env` takes the name of an environment variable, not a token")
    return replace(settings, mute=mute, watch=tuple(map(str.lower, settings.watch)), forges=forges)


def _bare_host(forge: ForgeSettings) -> str:
    host = re.sub(r"^\w+://|/.*$", "", forge.host) or re.sub(r"^\w+://|/.*$", "", forge.api)
    if forge.kind is ForgeKind.GITHUB and host in ("", "api.github.com"):
        return "github.com"
    return host


def _worded(error: msgspec.ValidationError) -> str:
    problem, _, where = str(error).partition(" - at `$.")
    where = where.removesuffix("`")
    choices = {"kind": "github, gitea or local", "share": "send or notes"}
    if (allowed := choices.get(where.rpartition(".")[2])) and "enum" in problem:
        problem = f"{problem.removeprefix('Invalid enum value ')} is not {allowed}"
    return f"`{where}`: {problem[0].lower()}{problem[1:]}" if where else problem


def _unknown_keys(table: Table, kind: type = Settings, prefix: str = "") -> Iterator[str]:
    known = [item.name for item in fields(kind)]
    for key, value in table.items():
        if key not in known:
            yield f"unknown setting `{prefix}{key}`; the nearest is `{nearest(key, known)}`."
        elif kind is Settings and key in _TABLES and isinstance(value, list | dict):
            named = key == "repos" and isinstance(value, dict)
            inner = value.values() if named and isinstance(value, dict) else value
            for item in [value] if isinstance(value, dict) and not named else inner:
                if isinstance(item, dict):
                    yield from _unknown_keys(item, _TABLES[key], f"{key}.")


def nearest(word: str, known: Sequence[str]) -> str:
    from difflib import get_close_matches

    return get_close_matches(word, known, n=1, cutoff=0)[0]
