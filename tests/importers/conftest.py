from tests.support.github.site import github  # noqa: F401
