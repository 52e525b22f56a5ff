import pytest

from tests.agents.script import Script
from tests.support.gitea import gitea, gitea_server  # noqa: F401
from tests.support.github.site import github  # noqa: F401
from tests.support.world import Author, Reviewer, World


@pytest.fixture
def agent(tmp_path):
    return Script(tmp_path / "agent")


def _with_a_branch(folder):
    world = World(folder)
    world.author.propose("feature")
    world.reviewer("me")
    return world


@pytest.fixture
def clones(tmp_path, original):
    return original(_with_a_branch).copy_to(tmp_path).folder


@pytest.fixture
def author(clones):
    return Author(clones / "author", "author")


@pytest.fixture
def me(clones, agent):
    """A reviewer whose agent is the scripted one."""
    me = Reviewer(clones / "me", "me", clones / "me-home")
    me.configure(agent.settings())
    return me
