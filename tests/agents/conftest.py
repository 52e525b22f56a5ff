import pytest

from tests.agents.script import Script
from tests.support.gitea import gitea, gitea_server  # noqa: F401
from tests.support.github.site import github  # noqa: F401


@pytest.fixture
def agent(tmp_path):
    return Script(tmp_path / "agent")


@pytest.fixture
def me(me, agent):
    """A reviewer whose agent is the scripted one."""
    me.configure(agent.settings())
    return me
