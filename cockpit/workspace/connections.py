"""The forges in use, and a client for each."""

from collections.abc import Sequence
from threading import Lock
from typing import TYPE_CHECKING

from cockpit.forges.hosts import Host, Token
from cockpit.forges.registry import connect, kind_named
from cockpit.review.model.reference import Reference, parse_reference
from cockpit.review.model.repo_id import RepoId

if TYPE_CHECKING:
    from cockpit.forges.protocol import HostedForge


class Connections:
    def __init__(self, hosts: list[Host], watch: Sequence[str]) -> None:
        self.hosts = hosts
        self._watch = watch
        self._clients: dict[str, tuple[Token, HostedForge]] = {}
        self._lock = Lock()

    def named(self, name: str) -> Host | None:
        return next((host for host in self.hosts if host.name == name), None)

    def read_reference(self, text: str) -> Reference:
        """Read what someone typed for PR, which may be a request's URL on any of these forges."""
        hosts = ((name, host.kind) for host in self.hosts for name in host.addresses)
        return parse_reference(text, {name: kind_named(kind).REQUEST_PAGE for name, kind in hosts})

    def connect(self, host: Host) -> "HostedForge":
        """The host's client, made again when its token has changed."""
        from cockpit.forges.protocol import Unauthorized  # the first frame needs no forge

        token = host.token()
        if token is None:
            raise Unauthorized(f"No token for {host.name}.", f"To connect, {host.how_to_connect}.")
        with self._lock:
            if host.name not in self._clients or self._clients[host.name][0] != token:
                client = connect(host, token, self._watched(host))
                self._clients[host.name] = token, client
            return self._clients[host.name][1]

    def _watched(self, host: Host) -> list[str]:
        """The watched repositories on a host. A bare `owner/name` is on the first forge."""
        paths = []
        for name in self._watch:
            id = RepoId.parse(name)
            if id.path == id.name:  # what was taken for its host is its owner
                id = RepoId(self.hosts[0].name, name)
            if id.host == host.name:
                paths.append(id.path)
        return paths
