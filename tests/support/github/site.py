"""The stand-in for GitHub, as a test drives it.

    pull = github.open("feature").ask("me")
    pull.review("lint[bot]", "comment", "One problem.", [("app.py", 10, "Unused value")])
    me = github.reviewer()
    github.fail("502")
    me.refused("poll")
    assert pull.posted("me") == []

A call that breaks GitHub's schemas fails the test, even if cockpit copes with the answer.
"""

import base64
import json
import threading
import time
from urllib.parse import parse_qsl

import pygit2
import pytest

from tests.support.github import rest, schema
from tests.support.github.faults import FAULTS, Reply
from tests.support.github.model import Pull, Refusal, Repository
from tests.support.github.server import Server, serve_git
from tests.support.github.views import Views
from tests.support.hosting import settings, some_change
from tests.support.tools import github_schemas
from tests.support.world import Runner, git

TOKEN = "ghp_standInSecretOfMe0123456789"
WORKFLOW_TOKEN = "ghs_standInSecretOfAWorkflow0123"


class GitHub:
    kind, host = "github", "github.test"

    def __init__(self, world):
        self.world, self.author = world, world.author
        self.repos = [Repository("acme/app", pygit2.Repository(world.remote))]
        self.pulls, self.calls, self.violations = {}, [], []
        self.tokens = {TOKEN: "me", WORKFLOW_TOKEN: "github-actions[bot]"}
        self.readers = set()
        """The logins that cannot write to any repository."""
        self.most_commits = 250
        """How many of a request's commits are listed."""
        self.teams = {"acme/core": ["me"], "acme/design": ["teammate"]}
        self.behind_sso = set()
        """Repositories whose requests come as null nodes, each with an error."""
        self.hidden_by_sso = set()
        """Repositories that the search leaves out, with only a header to say so."""
        self.token_reads_teams = self.token_reads_checks = self.token_reads_reviewers = True
        self.scopes = ["repo", "read:org"]
        """A classic token's. None makes it a fine-grained one."""
        self.most_nodes = None
        """A query that could ask for more nodes than this times out."""
        # Its clock is a day slow, so that a rule which trusts this machine's clock fails.
        self.now = int(time.time()) - 86_400
        self._faults, self._lock = [], threading.RLock()
        self._server = Server(self._respond)
        self.url, self.close = self._server.url, self._server.close

    def settings(self, more=""):
        return settings(self.kind, self.host, f"{self.url}/api/v3", more)

    def reviewer(self, name="me", more=""):
        """A clone of acme/app, connected to this forge. `more` is further settings."""
        reviewer = self.world.reviewer(name)
        url = f"https://{self.host}/acme/app.git"
        reviewer.git("config", f"url.{self.world.remote}.insteadOf", url)
        reviewer.git("remote", "set-url", "origin", url)
        reviewer.configure(self.settings(more))
        return reviewer

    def visitor(self, more=""):
        """Me, in a folder that is no clone."""
        folder = self.world.folder / "elsewhere"
        folder.mkdir()
        visitor = Runner(folder, self.world.folder / "elsewhere-home")
        visitor.configure(self.settings(more))
        return visitor

    def repo(self, slug="acme/app"):
        """A repository. A new one starts as a copy of acme/app."""
        if not self.find(slug):
            folder = self.world.folder / f"hosted-{len(self.repos)}.git"
            git(self.world.folder, "clone", "--quiet", "--bare", self.world.remote, folder)
            self.repos.append(Repository(slug, pygit2.Repository(folder)))
        return self.find(slug)

    def open(self, branch="feature", files=None, *, repo="acme/app", fork=None, **facts):
        """Open a pull request, making its branch unless that is pushed already.

        `fork` is the fork's owner. `facts` are by, title, body and draft.
        """
        repo = self.repo(repo)
        source = f"refs/forks/{fork}/{branch}" if fork else f"refs/heads/{branch}"
        if files or not repo.tip(source):
            self.author.git("checkout", "--quiet", "-B", source.split("/", 2)[2], "main")
            self.author.commit(files or some_change(branch), f"Add {branch}")
            self.author.git("push", "--quiet", repo.git.path, f"+HEAD:{source}")
        return self._open(repo, branch, source, fork=fork, **facts)

    def open_many(self, count):
        """Many requests that ask for me. They share one commit, which keeps this quick."""
        first = self.open("many-0").ask()
        more = (self._open(first.repo, f"many-{n}", first.source).ask() for n in range(1, count))
        return [first, *more]

    def fail(self, fault, on="", times=1, after=0):
        """Spoil the next API calls whose method, path or body holds `on`, once `after` have passed.

        `fault` is a name in `faults.FAULTS`, or such a function.
        """
        self._faults.append([FAULTS.get(fault, fault), on, after, times])

    def heal(self):
        self._faults.clear()

    def tick(self):
        self.now += 1
        return self.now

    def find(self, slug):
        return next((r for r in self.repos if slug in (r.slug, *r.former_slugs)), None)

    def account_of(self, address):
        """Each LOGIN@example.com is that login's, and no other address is anyone's."""
        login, _, domain = address.lower().partition("@")
        return login if domain == "example.com" else None

    def as_in_a_workflow(self):
        """Answer as to a workflow's token, which has no scopes, teams or checks. Returns it."""
        self.scopes = None
        self.token_reads_teams = self.token_reads_checks = self.token_reads_reviewers = False
        return WORKFLOW_TOKEN

    def lacks_scope(self, scope):
        return self.scopes is not None and scope not in self.scopes

    def teams_of(self, login):
        return [team for team, members in self.teams.items() if login in members]

    def _open(self, repo, branch, source, by="author", title="", body="", fork=None, draft=False):
        with self._lock:
            pull = Pull(self, repo, branch, source, by, title or f"Add {branch}", body, fork, draft)
            repo.pulls.append(pull)
            self.pulls[pull.node] = pull
        return pull

    def _respond(self, call):
        with self._lock:
            if not call.path.startswith("/api/"):
                return self._git(call)
            self.calls.append(call)
            for entry in self._faults:
                fault, on, after, times = entry
                if times and on in call.text:
                    entry[2 if after else 3] -= 1
                    if not after:
                        return fault(call, lambda: self._answer(call))
            return self._answer(call)

    def _answer(self, call):
        me = self.tokens.get(call.authorization.partition(" ")[2])
        if me is None:
            return Reply.of({"message": "Bad credentials"}, 401)
        self._follow_pushes()
        try:
            body = json.loads(call.body) if call.body else None
            if (call.method, call.path) == ("POST", "/api/graphql"):
                return self._graphql(call, body, me)
            path, query = call.path.removeprefix("/api/v3"), dict(parse_qsl(call.query))
            return Reply.of(rest.answer(self, me, call.method, path, query, body))
        except Refusal as refusal:
            told = {"message": "Unprocessable Entity", "errors": [str(refusal)]}
            said = told if refusal.status == 422 else {"message": str(refusal)}
            return Reply.of(said, refusal.status)
        except Exception as error:
            self.violations.append(f"{call.method} {call.path}: {error!r}")
            return Reply.of({"message": "Invalid request", "errors": [str(error)]}, 400)

    def _graphql(self, call, body, me):
        query, variables = body["query"], body.get("variables")
        headers = {} if self.scopes is None else {"X-OAuth-Scopes": ", ".join(self.scopes)}
        if self.hidden_by_sso:
            headers["X-GitHub-SSO"] = "partial-results; organizations=1"
        if self.lacks_scope("read:org") and (errors := schema.scope_errors(query, self.scopes)):
            return Reply.of({"errors": errors}, 200, headers)
        answer, call.nodes = schema.run(query, variables, Views(self, me).root())
        slow = "Detail" in query and any(
            p.times_out and f'"{p.node}"' in call.text for p in self.pulls.values()
        )
        if slow or call.nodes > (self.most_nodes or schema.MAX_NODES):
            return FAULTS["502"]()
        return Reply.of(answer, 200, headers)

    def _follow_pushes(self):
        tips = {}
        for pull in self.pulls.values():
            key = pull.repo, pull.source
            tips[key] = tips.get(key) or pull.repo.tip(pull.source)
            if tips[key] != pull.head:
                pull.follow()

    def _git(self, call):
        slug, _, path = call.path[1:].partition(".git")
        token = base64.b64decode(call.authorization.partition(" ")[2]).decode().partition(":")[2]
        if token not in self.tokens:
            return Reply(401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        repo = self.find(slug)
        return serve_git(call, repo.git.path, path, self.tokens[token]) if repo else Reply(404)


@pytest.fixture
def github(world, monkeypatch):
    """Import this into a conftest.py to use it."""
    github_schemas()
    monkeypatch.setenv("FORGE_TOKEN", TOKEN)
    site = GitHub(world)
    yield site
    site.close()
    assert not site.violations
