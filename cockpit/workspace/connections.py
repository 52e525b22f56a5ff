"""The forges in use, and a client for each."""

from collections.abc import Sequence
from threading import Lock
from typing import TYPE_CHECKING

from cockpit.forges.hosts import Host, Token
from cockpit.forges.registry import kinds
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

    def connect(self, host: Host) -> "HostedForge":
        """The host's client, made again when its token has changed."""
        from cockpit.forges.protocol import Unauthorized  # the first frame needs no forge

        token = host.token()
        if token is None:
            raise Unauthorized(f"No token for {host.name}.", f"To connect, {host.how_to_connect}.")
        with self._lock:
            if host.name not in self._clients or self._clients[host.name][0] != token:
                client = kinds()[host.kind].connect(host, token, self._watched(host))
                self._clients[host.name] = token, client
            return self._clients[host.name][1]

    def _watched(self, host: Host) -> list[str]:
        """The watched repositories on a host. A bare `owner/name` is on the first forge."""
        first = self.hosts[0].name
        named = (name if name.count("/") > 1 else f"{first}/{name}" for name in self._watch)
        return [id.path for id in map(RepoId.parse, named) if id.host == host.name]
