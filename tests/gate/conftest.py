from tests.support.site import backend, site, source  # noqa: F401
