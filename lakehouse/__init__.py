"""The application: settings, the command line, the chain and its records."""

import elt  # noqa: F401 (it installs the hook that serves released names)
