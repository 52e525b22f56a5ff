import pytest

from tests.support.gitea import gitea, gitea_server  # noqa: F401
from tests.support.github.site import github  # noqa: F401
from tests.support.gitlab.site import gitlab  # noqa: F401
from tests.support.plain import plain  # noqa: F401

GITEA = pytest.param("gitea", marks=pytest.mark.slow)


def _one_of(*names):
    return pytest.fixture(params=names)(lambda request: request.getfixturevalue(request.param))


forge = _one_of("plain", "github", "gitlab", GITEA)
hosted = _one_of("github", "gitlab", GITEA)
stand_in = _one_of("github", "gitlab")
"""For what a real server cannot be made to do, such as losing a reply."""
github_or_gitea = _one_of("github", GITEA)
"""For teams, and for reviews that name their commit, neither of which GitLab has."""
