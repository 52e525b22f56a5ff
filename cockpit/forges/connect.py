"""From a host to its forge. A new kind of forge is added here."""

from collections.abc import Sequence

from cockpit.forges.hosts import Host, Token
from cockpit.forges.protocol import HostedForge
from cockpit.review.request import ForgeKind


def connect(host: Host, token: Token, watch: Sequence[str] = ()) -> HostedForge:
    """`watch` names repositories on this host, as `owner/name`."""
    # Imported late: ghapi takes longer to load than the app takes to start.
    from cockpit.forges.api import Api

    api = Api(host, token)
    if host.kind is ForgeKind.GITEA:
        from cockpit.forges.gitea.forge import Gitea

        return Gitea(api, watch)
    from cockpit.forges.github.forge import GitHub

    return GitHub(api, watch)
