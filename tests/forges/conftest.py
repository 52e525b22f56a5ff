import pytest

from tests.support.gitea import gitea, gitea_server  # noqa: F401
from tests.support.github.site import github  # noqa: F401
from tests.support.plain import plain  # noqa: F401

GITEA = pytest.param("gitea", marks=pytest.mark.xdist_group("gitea"))


@pytest.fixture(params=["github", GITEA])
def hosted(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["plain", "github", GITEA])
def forge(request):
    return request.getfixturevalue(request.param)
