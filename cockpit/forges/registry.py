"""The kinds of hosted forge: the packages here, and those that other packages register."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Protocol, cast
from urllib.parse import quote

import cockpit.forges
from cockpit.errors import CockpitError, Refused, Unavailable
from cockpit.forges import local
from cockpit.forges.hosts import Host, Token
from cockpit.review.model.anchor import Anchor
from cockpit.review.model.request import LOCAL, Request
from cockpit.store.settings import ForgeSettings
from cockpit.text import encode

if TYPE_CHECKING:
    from cockpit.forges.protocol import HostedForge

ENTRY_POINTS = "cockpit.forges"


class ForgeKind(Protocol):
    """What a forge's module holds. It is read before the first frame, so it imports little."""

    TOKEN_VARIABLES: tuple[str, ...]
    """Every variable that may hold one of its tokens. No agent is shown them."""
    HEAD_REF: str
    """The ref that holds a request's head, with `{number}` in it."""
    REQUEST_PAGE: str
    """The path of a request's web page, as `parse_reference` takes it."""

    def host(self, name: str) -> Host:
        """The usual API and token of a host. Its name is empty if the settings give none."""

    def recognises(self, name: str) -> bool:
        """Whether a remote's host is surely this kind, and may get its token. Built-in kinds only."""

    def connect(self, host: Host, token: Token, watch: Sequence[str]) -> "HostedForge":
        """Make a client. `watch` has the paths of the watched repositories on this host."""


@cache
def kinds() -> dict[str, ForgeKind]:
    """The built-in kinds, by the name that `kind` gives in the settings."""
    found = (each.name for each in iter_modules(cockpit.forges.__path__) if each.ispkg)
    hosted = (name for name in sorted(found) if name != LOCAL)
    return {name: cast(ForgeKind, import_module(f"cockpit.forges.{name}")) for name in hosted}


@cache
def kind_named(name: str) -> ForgeKind:
    """A built-in kind, or else the one that another package registers under that name."""
    if name in kinds():
        return kinds()[name]
    from importlib.metadata import entry_points  # slow to import and to search

    added = entry_points(group=ENTRY_POINTS)
    if name not in added.names:
        names = ", ".join(sorted({*kinds(), *added.names}))
        raise Refused(f"A forge's `kind` is {names} or {LOCAL}, not {name!r}.")
    with _blaming_plugin(name):
        kind: ForgeKind = added[name].load()
        for member in (*ForgeKind.__annotations__, "host", "connect"):
            getattr(kind, member)  # so that a missing one is named now, and not in mid-review
    return kind


@contextmanager
def _blaming_plugin(name: str) -> Iterator[None]:
    """Report a crash in another package's forge as that package's fault."""
    try:
        yield
    except Exception as error:
        if name in kinds() or isinstance(error, CockpitError):
            raise
        raise Unavailable(
            f"The plug-in for {name} forges is broken: {type(error).__name__}: {error}.",
            "Update its package, or take it out of [[forges]] in the settings.",
        ) from error


def connect(host: Host, token: Token, watch: Sequence[str]) -> "HostedForge":
    with _blaming_plugin(host.kind):
        return kind_named(host.kind).connect(host, token, watch)


def token_variables(forges: Iterable[ForgeSettings]) -> list[str]:
    """Every environment variable that may hold a forge's token."""
    names = [name for kind in kinds().values() for name in kind.TOKEN_VARIABLES]
    for forge in forges:
        names += filter(None, [forge.token_env])
        if forge.kind not in (LOCAL, *kinds()):
            with suppress(Refused):  # with --local, a kind that does not exist is no obstacle
                names += kind_named(forge.kind).TOKEN_VARIABLES
    return names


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
    with _blaming_plugin(forge.kind):
        host = kind_named(forge.kind).host(forge.host)
    if not host.name:
        raise Refused(f"A {forge.kind} forge needs a `host`.")
    if forge.token_env:
        host = host._replace(variables=(forge.token_env,), login=None, owns_variables=True)
    return host._replace(api=forge.api.rstrip("/") or host.api)


def has_subgroups(kind: str) -> bool:
    """Whether a built-in kind's repositories have paths of any depth."""
    return kind in kinds() and "{nested_repo}" in kinds()[kind].REQUEST_PAGE


def head_ref(request: Request) -> str:
    """The ref under which a request's repository publishes its head."""
    if not request.number:
        return f"refs/heads/{request.branch}"
    shape = kind_named(request.forge).HEAD_REF if request.hosted else local.HEAD_REF
    return shape.format(number=request.number)


def line_address(request: Request, anchor: Anchor) -> str:
    """The web page of a line; or of its request, where a forge has no `FILE_PAGE`."""
    kind = kind_named(request.forge) if request.hosted else None
    page: str = getattr(kind, "FILE_PAGE", "")
    own = kind.REQUEST_PAGE.format(repo="", nested_repo="", number=request.number) if kind else ""
    if not (page and request.url.endswith(own)):
        return request.url
    path = quote(encode(anchor.path))
    address = page.format(repo=request.url.removesuffix(own), commit=anchor.commit, path=path)
    return f"{address}#L{anchor.line}" if anchor.line else address
