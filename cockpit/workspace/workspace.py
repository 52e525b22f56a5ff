"""Where an action runs: the settings, the store, the clones and the forges in use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cockpit.errors import CockpitError
from cockpit.forges.hosts import Host, Token
from cockpit.forges.registry import configured_hosts, discovered_hosts, kinds
from cockpit.git.repo import NoRepository, Repo
from cockpit.review.model.reference import short_name
from cockpit.review.model.request import LOCAL, Request
from cockpit.review.model.row import Row
from cockpit.store.database import Database
from cockpit.store.facts import Facts
from cockpit.store.home import Home
from cockpit.store.rows import Rows, local_scope
from cockpit.store.settings import load_settings
from cockpit.workspace.clones import Clone, credentials, own_clone_path

if TYPE_CHECKING:
    from cockpit.forges.protocol import HostedForge


@dataclass(frozen=True)
class KnownClone:
    repos: tuple[str, ...]
    renamed: tuple[str, ...] = ()
    """What the forge now calls those repositories, while the remotes keep the old names."""


class Workspace:
    def __init__(
        self,
        folder: Path,
        home: Home | None = None,
        *,
        local_only: bool = False,
        anywhere: bool = False,
    ) -> None:
        """Opens without the network.

        `local_only` leaves the forges out. `anywhere` asks for neither a clone nor a forge.
        """
        self.folder = folder
        self.home = home or Home.find()
        self.local_only = local_only
        self.settings, self.warnings = load_settings(self.home)
        try:
            self.hosts = [] if local_only else configured_hosts(self.settings.forges)
        except CockpitError as error:
            raise CockpitError(error.cause, f"Correct [[forges]] in {self.home.config}.") from None
        self.clone: Clone | None = None
        try:
            self.clone = Clone.of(Repo.find(folder), self.settings)
        except NoRepository:
            if not (self.hosts or anywhere):
                raise
        if self.clone and not local_only and not self.settings.forges:
            self.hosts = discovered_hosts(r.address.host for r in self.clone.remotes if r.address)
        self.database = Database(self.home)
        self.warnings += filter(None, [self.database.notice])
        self.rows = Rows(self.database)
        self.known_clones = Facts(self.database, "clone", KnownClone)
        self._clones: dict[str, Clone] = {}
        self._forges: dict[str, tuple[Token, HostedForge]] = {}
        if self.clone:
            self._remember(self.clone)

    def read_settings_again(self) -> None:
        self.settings = load_settings(self.home)[0]
        self.clone = self.clone and Clone.of(self.clone.repo, self.settings)
        self._clones.clear()

    def save_setting(self, keys: Sequence[str], value: object) -> list[str]:
        """It is in force at once. Returns a warning if the user's own file overrules it."""
        from cockpit.store.saved import save_setting

        clash = save_setting(self.home, keys, value)
        self.read_settings_again()
        return [clash] if clash else []

    @property
    def scopes(self) -> list[str]:
        """Whose rows are in this inbox."""
        local = [local_scope(self.clone.name)] if self.clone else []
        return [*(host.name for host in self.hosts), *local]

    @property
    def wants_branches(self) -> bool:
        """Whether plain branches were asked for, rather than being all that there is."""
        return self.local_only or any(f.kind == LOCAL for f in self.settings.forges)

    def host_named(self, name: str) -> Host | None:
        return next((host for host in self.hosts if host.name == name), None)

    def forge(self, host: Host) -> "HostedForge":
        # Imported late: the first frame is drawn without a forge.
        from cockpit.forges.protocol import Unauthorized

        token = host.token()
        if token is None:
            raise Unauthorized(f"No token for {host.name}.", f"To connect, {host.how_to_connect}.")
        if host.name not in self._forges or self._forges[host.name][0] != token:
            forge = kinds()[host.kind].connect(host, token, self._watched(host))
            self._forges[host.name] = token, forge
        return self._forges[host.name][1]

    def _watched(self, host: Host) -> list[str]:
        """A name without a host is on the first forge."""
        first = self.hosts[0].name
        named = (name if name.count("/") > 1 else f"{first}/{name}" for name in self.settings.watch)
        return [name.partition("/")[2] for name in named if name.startswith(f"{host.name}/")]

    def clone_for(self, row: Row) -> Clone | None:
        """The best clone that exists for a row. One that holds its unpushed rounds comes first."""
        request = row.request
        current = [self.clone.path] if self.clone and request.repo in self.clone.repos else []
        if not request.hosted:
            paths = [request.clone_url, *current]
        else:
            known = self.known_clones.all().items()
            others = (path for path, c in known if request.repo in c.repos + c.renamed)
            paths = [row.clone, *current, *others]
        for path in filter(None, paths):
            if clone := self._open(path, request):
                return clone
        if self.clone and request.hosted and self._mirrors(self.clone, request):
            return self.clone
        return self._open(str(own_clone_path(self.home, request.repo)), request)

    def repos_of(self, clone: Clone) -> tuple[str, ...]:
        known = self.known_clones.get(clone.path)
        return clone.repos + (known.renamed if known else ())

    def follow_rename(self, old: str, new: str) -> None:
        for path, known in self.known_clones.all().items():
            if old in known.repos + known.renamed and new not in known.repos + known.renamed:
                self.known_clones.set(path, replace(known, renamed=(*known.renamed, new)))

    @staticmethod
    def _mirrors(clone: Clone, request: Request) -> bool:
        """A clone of a local mirror names no forge, but it can be told by its commits."""
        unnamed = clone.name == clone.path
        return unnamed and (clone.repo.has(request.head) or clone.repo.has(request.target_tip))

    def _open(self, path: str, request: Request) -> Clone | None:
        if self.clone and path == self.clone.path:
            return self.clone
        if path not in self._clones:
            try:
                repo = Repo.find(Path(path), exactly=True)
            except CockpitError:
                return None
            if str(repo.common_dir) != str(Path(path).resolve()):
                return None  # it was deleted, and git found a repository further up
            own = Path(path).resolve().is_relative_to(self.home.clones.resolve())
            if own:
                self._equip(repo, request)
            self._clones[path] = Clone.of(repo, self.settings, request.repo if own else "")
        return self._clones[path]

    def _equip(self, repo: Repo, request: Request) -> None:
        """A clone of cockpit's own has no credentials or identity, so it borrows them."""
        if host := self.host_named(request.host):
            repo.env |= credentials(host, request.clone_url)
        for key in ("name", "email"):
            if self.clone and (value := self.clone.repo.config.get(f"user.{key}")):
                repo.env[f"GIT_AUTHOR_{key.upper()}"] = repo.config.get(f"user.{key}", value)

    def _remember(self, clone: Clone) -> None:
        before = self.known_clones.get(clone.path)
        old_name = before.repos[0] if before else short_name(clone.name)
        if old_name != clone.name:
            from cockpit.workspace.renaming import carry_rows_over

            known = self.known_clones.all().items()
            others = (path for path, c in known if short_name(c.repos[0]) == old_name)
            carry_rows_over(self.rows, clone, old_name, others)
        if not before or before.repos != clone.repos:
            self.known_clones.set(clone.path, KnownClone(clone.repos))
