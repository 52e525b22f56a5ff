"""A forge that another package adds, through the entry-point group. It uses git and no network."""

import os
import subprocess
import sys

import pytest

from cockpit.forges.registry import kind_named, token_variables
from cockpit.store.settings import ForgeSettings

PLUGIN = """
import os
import subprocess

from cockpit.forges.hosts import Host
from cockpit.forges.protocol import Conversation, Observed, Request, Survey

TOKEN_VARIABLES = ("ACME_TOKEN",)
HEAD_REF = "refs/changes/{number}/head"
REQUEST_PAGE = "{nested_repo}/-/changes/{number}"


def host(name):
    return Host("acme", name, f"https://{name}/api", TOKEN_VARIABLES)


def connect(host, token, watch):
    return Acme(host)


class Acme:
    def __init__(self, host):
        remote = os.environ["ACME_REMOTE"]
        head, main = subprocess.check_output(
            ["git", "-C", remote, "rev-parse", "refs/changes/7/head", "main"], text=True
        ).split()
        self.request = Request(
            f"{host.name}/red/backend/api", "acme", 7, "feature", head, title="From Acme",
            clone_url=remote, target="main", target_tip=main, asks_me=True,
        )

    def login(self):
        return "reviewer"

    def survey(self, known):
        return Survey([Observed(self.request, in_search=True)])

    def look_up(self, reference, known=()):
        if (reference.slug, reference.number) == (self.request.slug, 7):
            return Observed(self.request, by_hand=True)

    def conversation(self, request):
        return Conversation()
"""
NAME = "red/backend/api#7"


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """The file of an installed package that registers the kind `acme`."""
    site = tmp_path / "site"
    info = site / "acme_forge-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-forge\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[cockpit.forges]\nacme = acme_forge\n")
    (site / "acme_forge.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(site)
    yield site / "acme_forge.py"
    sys.modules.pop("acme_forge", None)
    kind_named.cache_clear()


@pytest.fixture
def user(world, plugin, monkeypatch):
    """A reviewer with one request on Acme, whose head is only under that forge's own ref."""
    world.author.git("checkout", "--quiet", "-b", "feature")
    world.author.commit({"new.py": "from_acme = True\n"})
    world.author.git("push", "--quiet", "origin", "feature:refs/changes/7/head")
    monkeypatch.setenv("ACME_TOKEN", "secret")
    monkeypatch.setenv("ACME_REMOTE", str(world.remote))
    user = world.reviewer("reader", "--no-local")
    user.git("config", f"url.{world.remote}.insteadOf", "https://acme.test/red/backend/api.git")
    user.git("remote", "set-url", "origin", "https://acme.test/red/backend/api.git")
    user.configure('[[forges]]\nkind = "acme"\nhost = "acme.test"')
    return user


def test_its_request_is_polled_and_read(user):
    assert user.inbox()[NAME]["title"] == "From Acme"
    assert "+from_acme = True" in user.run("diff", NAME)


def test_its_own_url_names_a_request(user):
    assert user.show("https://acme.test/Red/backend/api/-/changes/7/diffs")["id"] == NAME


def test_doctor_does_without_what_it_cannot_do(user):
    assert "reviewer, with the token from ACME_TOKEN" in user.run("doctor")


def test_its_token_is_kept_from_agents(plugin):
    assert "ACME_TOKEN" in token_variables([ForgeSettings("svn"), ForgeSettings("acme")])


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("import os", "import absent_library", "absent_library"),
        ("def host(name):", "def host(name)", "SyntaxError"),
        ("HEAD_REF", "HEAD", "HEAD_REF"),
        ("def host(name)", "def host()", "TypeError"),
        ("return Acme(host)", "import absent_client", "absent_client"),
    ],
)
def test_a_broken_one_is_named_with_its_fault(user, plugin, old, new, named):
    plugin.write_text(PLUGIN.replace(old, new))
    said = user.refused("poll")
    assert "The plug-in for acme forges is broken" in said
    assert named in said


def test_an_unknown_kind_is_told_the_installed_ones(user):
    user.configure('[[forges]]\nkind = "acne"')
    assert "acme, gitea, github, gitlab or local, not 'acne'" in user.refused("inbox")


def test_nothing_is_looked_up_for_a_built_in_kind(me):
    me.configure('[[forges]]\nkind = "gitea"\nhost = "git.test"')
    probe = (
        "import sys; from cockpit.workspace.workspace import Workspace;"
        "print(Workspace.open('.').forges.hosts[0].kind, 'importlib.metadata' in sys.modules)"
    )
    env = os.environ | {"COCKPIT_HOME": str(me.home)}
    said = subprocess.check_output([sys.executable, "-c", probe], cwd=me.folder, env=env, text=True)
    assert said == "gitea False\n"
