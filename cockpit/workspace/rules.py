"""A team's rules for a request, read from its target branch and never from the request itself."""

from dataclasses import dataclass
from functools import cached_property

from cockpit.errors import NotFound
from cockpit.git import remotes
from cockpit.git.diffs import read_file
from cockpit.git.repo import Repo
from cockpit.review.gate.owners import OWNERS_FILES, Owners, read_owners
from cockpit.review.gate.policy import POLICY_FILE, Policy, read_policy
from cockpit.review.gate.signers import Signers, read_signers
from cockpit.review.model.finding import digest
from cockpit.review.model.request import Request
from cockpit.workspace.clones import Clone
from cockpit.workspace.fetch import home_remote

_TIPS = "refs/cockpit/targets"


@dataclass(frozen=True)
class Rules:
    """The policy and the files that it names, at one commit. A bad file is refused when it is read."""

    repo: Repo
    tip: str

    def _file(self, path: str) -> bytes | None:
        return read_file(self.repo, self.tip, path)

    @cached_property
    def policy(self) -> Policy | None:
        data = self._file(POLICY_FILE)
        return None if data is None else read_policy(data)

    @cached_property
    def mailmap(self) -> bytes:
        return self._file(".mailmap") or b""

    @cached_property
    def owners(self) -> Owners:
        for name in OWNERS_FILES:
            if (data := self._file(name)) is not None:
                return read_owners(data, name)
        return Owners()

    @cached_property
    def signers(self) -> Signers | None:
        """None when the policy asks for no signatures."""
        if not (self.policy and self.policy.signers):
            return None
        if (data := self._file(self.policy.signers)) is None:
            cause = f"{POLICY_FILE} names the signers {self.policy.signers}, which is not there."
            raise NotFound(cause, "Commit that file beside the policy, or correct `signers`.")
        return read_signers(data, self.policy.signers)
