"""The kinds of hosted forge. Each is a package here, named as `kind` names it in the settings."""

from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Protocol, cast

import cockpit.forges
from cockpit.errors import Refused
from cockpit.forges.hosts import Host, Token
from cockpit.review.model.request import LOCAL, Request
from cockpit.store.settings import ForgeSettings

if TYPE_CHECKING:
    from cockpit.forges.protocol import HostedForge


class ForgeKind(Protocol):
    """What a forge's `__init__.py` holds. It is read before the first frame, so it imports little."""

    TOKEN_VARIABLES: tuple[str, ...]
    """Every variable that may hold one of its tokens. No agent is shown them."""

    def host(self, name: str) -> Host:
        """The usual API and token of a host. Its name is empty if the settings give none."""

    def recognises(self, name: str) -> bool:
        """Whether a remote's host is surely this kind, and so may be sent its token unasked."""

    def connect(self, host: Host, token: Token, watch: Sequence[str]) -> "HostedForge":
        """`watch` names repositories on this host, as `owner/name`."""


@cache
def kinds() -> dict[str, ForgeKind]:
    found = (each.name for each in iter_modules(cockpit.forges.__path__) if each.ispkg)
    hosted = (name for name in sorted(found) if name != LOCAL)
    return {name: cast(ForgeKind, import_module(f"cockpit.forges.{name}")) for name in hosted}


def token_variables(forges: Iterable[ForgeSettings]) -> list[str]:
    usual = (name for kind in kinds().values() for name in kind.TOKEN_VARIABLES)
    return [*usual, *(forge.token_env for forge in forges if forge.token_env)]


def configured_hosts(forges: Sequence[ForgeSettings]) -> list[Host]:
    hosts = [_host(forge) for forge in forges if forge.kind != LOCAL]

    def is_contested(host: Host) -> bool:
        return any(host.variables == other.variables and host.name != other.name for other in hosts)

    # One variable cannot be two hosts' token, so it goes to neither unless its owner is plain.
    return [
        host._replace(variables=()) if is_contested(host) and not host.owns_variables else host
        for host in hosts
    ]


def discovered_hosts(names: Iterable[str]) -> list[Host]:
    """The forges among a clone's remotes. Any other host is never sent a token."""
    return configured_hosts(
        [
            ForgeSettings(kind, name)
            for name in dict.fromkeys(names)
            for kind, package in kinds().items()
            if package.recognises(name)
        ]
    )


def _host(forge: ForgeSettings) -> Host:
    if forge.kind not in kinds():
        raise Refused(f"A forge's `kind` is {', '.join(kinds())} or {LOCAL}, not {forge.kind!r}.")
    host = kinds()[forge.kind].host(forge.host)
    if not host.name:
        raise Refused(f"A {forge.kind} forge needs a `host`.")
    if forge.token_env:
        host = host._replace(variables=(forge.token_env,), login=None, owns_variables=True)
    return host._replace(api=forge.api.rstrip("/") or host.api)


def head_ref(request: Request) -> str:
    """The ref under which a request's repository publishes its head."""
    return f"refs/pull/{request.number}/head" if request.number else f"refs/heads/{request.branch}"
