from tests.support.site import backend, home, site, source  # noqa: F401
