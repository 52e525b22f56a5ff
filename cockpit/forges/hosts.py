"""Which forges are in use, where their APIs are, and which token belongs to each."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cockpit.review.request import ForgeKind
from cockpit.store.settings import ForgeSettings

_CLOUD_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN")
_ENTERPRISE_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_GITEA_TOKENS = ("GITEA_TOKEN", "FORGEJO_TOKEN")
TOKEN_VARIABLES = (*_CLOUD_TOKENS, *_ENTERPRISE_TOKENS, *_GITEA_TOKENS)


@dataclass(frozen=True)
class Token:
    secret: str = field(repr=False)
    source: str


class Host(NamedTuple):
    kind: ForgeKind
    name: str
    api: str
    variables: tuple[str, ...]
    """The environment variables that may hold its token, in order."""
    uses_gh: bool = False

    @property
    def graphql(self) -> str:
        return self.api.removesuffix("/v3") + "/graphql"

    @property
    def how_to_connect(self) -> str:
        ways = [f"run `gh auth login --hostname {self.name}`"] * self.uses_gh
        ways += [f"set {name}" for name in self.variables[:1]]
        return " or ".join(ways) or "name its token's variable with `token_env` in the settings"

    def token(self) -> Token | None:
        for name in self.variables:
            if secret := os.environ.get(name, "").strip():
                return Token(secret, name)
        secret = _gh_login(self.name) if self.uses_gh else ""
        return Token(secret, "gh's login") if secret else None


def _is_cloud(host: str) -> bool:
    return host == "github.com" or host.endswith(".ghe.com")


def configured_hosts(forges: Sequence[ForgeSettings]) -> list[Host]:
    hosted = [forge for forge in forges if forge.kind is not ForgeKind.LOCAL]
    return [_host(forge, hosted) for forge in hosted]


def discovered_hosts(names: Iterable[str]) -> list[Host]:
    """The GitHub hosts among a clone's remotes. Any other host is never sent a token."""
    vouched = {_gh_host(), *_gh_hosts_file()}
    found = [name for name in dict.fromkeys(names) if _is_cloud(name) or name in vouched]
    return configured_hosts([ForgeSettings(ForgeKind.GITHUB, name) for name in found])


def _host(forge: ForgeSettings, all: Sequence[ForgeSettings]) -> Host:
    def usual(other: ForgeSettings) -> tuple[str, ...]:
        if other.token_env:
            return (other.token_env,)
        if other.kind is ForgeKind.GITEA:
            return _GITEA_TOKENS
        return _CLOUD_TOKENS if _is_cloud(other.host) else _ENTERPRISE_TOKENS

    variables = usual(forge)
    # One variable cannot be two hosts' token, so it goes to neither unless its owner is plain.
    rivals = {other.host for other in all if usual(other) == variables}
    owner = _gh_host() if _gh_host() in rivals else "github.com"
    if not forge.token_env and len(rivals) > 1 and forge.host != owner:
        variables = ()
    if forge.kind is ForgeKind.GITEA:
        api = f"https://{forge.host}/api/v1"
    else:
        api = (
            f"https://api.{forge.host}" if _is_cloud(forge.host) else f"https://{forge.host}/api/v3"
        )
    uses_gh = forge.kind is ForgeKind.GITHUB and not forge.token_env
    return Host(forge.kind, forge.host, forge.api.rstrip("/") or api, variables, uses_gh)


def _gh_host() -> str:
    return os.environ.get("GH_HOST", "").strip().lower()


def _gh_hosts_file() -> dict[str, str]:
    """The hosts that gh is logged in to, each with its token if that is not in a keyring."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "gh"
    try:
        text = (Path(os.environ.get("GH_CONFIG_DIR") or config) / "hosts.yml").read_text("utf-8")
    except (OSError, UnicodeError):
        return {}
    hosts = {}
    for name, block in re.findall(r"^([\w.:-]+):[ \t]*\n((?:[ \t]+.*\n?)*)", text, re.MULTILINE):
        # The least indented token is the active account's.
        tokens = sorted(re.findall(r"^([ \t]+)oauth_token:[ \t]*(\S+)", block, re.MULTILINE))
        hosts[name.lower()] = tokens[0][1].strip("\"'") if tokens else ""
    return hosts


def _gh_login(host: str) -> str:
    if not shutil.which("gh"):
        return _gh_hosts_file().get(host, "")
    env = {name: value for name, value in os.environ.items() if name not in TOKEN_VARIABLES}
    try:
        answer = subprocess.run(
            ["gh", "auth", "token", "--hostname", host],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env=env,
            timeout=10,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if answer.returncode else answer.stdout.strip()
