import shutil

import pytest

from tests.agents.script import Script
from tests.support.gitea import gitea, gitea_server  # noqa: F401
from tests.support.github.site import github  # noqa: F401
from tests.support.world import Author, Reviewer, World


@pytest.fixture
def agent(tmp_path):
    return Script(tmp_path / "agent")


@pytest.fixture
def clones(tmp_path, tmp_path_factory):
    """A copy of a world with the branch `feature`, which is cheaper than building one each time."""
    original = tmp_path_factory.getbasetemp() / "agents-world"
    if not original.exists():
        original.mkdir()
        world = World(original, "--template=")
        world.author.propose("feature")
        world.reviewer("me", "--template=")
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    for config in tmp_path.glob("*/.git/config"):
        config.write_text(config.read_text().replace(str(original), str(tmp_path)))
    return tmp_path


@pytest.fixture
def author(clones):
    return Author(clones / "author", "author")


@pytest.fixture
def me(clones, agent):
    """A reviewer whose agent is the scripted one."""
    me = Reviewer(clones / "me", "me", clones / "me-home")
    me.configure(agent.settings())
    return me
