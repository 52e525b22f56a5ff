"""GitHub and GitHub Enterprise."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cockpit.forges.github import gh
from cockpit.forges.hosts import Host, Login, Token

if TYPE_CHECKING:
    from cockpit.forges.protocol import HostedForge

NAME = "github"
TOKEN_VARIABLES = (*gh.CLOUD_TOKENS, *gh.ENTERPRISE_TOKENS)
HEAD_REF = "refs/pull/{number}/head"
REQUEST_PAGE = "{repo}/pull/{number}"
FILE_PAGE = "{repo}/blob/{commit}/{path}?plain=1"
_PUBLIC = "github.com"


def _is_cloud(name: str) -> bool:
    return name == _PUBLIC or name.endswith(".ghe.com")


def host(name: str) -> Host:
    name = _PUBLIC if name in ("", f"api.{_PUBLIC}") else name
    login = Login("gh", f"gh auth login --hostname {name}", gh.token_for)
    chosen = gh.default_host()
    if not _is_cloud(name):
        return Host(
            NAME, name, f"https://{name}/api/v3", gh.ENTERPRISE_TOKENS, login, name == chosen
        )
    owner = chosen if _is_cloud(chosen) else _PUBLIC
    return Host(NAME, name, f"https://api.{name}", gh.CLOUD_TOKENS, login, name == owner)


def recognises(name: str) -> bool:
    return _is_cloud(name) or name == gh.default_host() or name in gh.logins()


def connect(host: Host, token: Token, watch: Sequence[str]) -> "HostedForge":
    from cockpit.forges.github.api import GitHubApi
    from cockpit.forges.github.forge import GitHub

    return GitHub(GitHubApi(host, token), watch)
