"""The quality gate: decides whether each archived day may be published."""

import elt  # noqa: F401 (it installs the hook that serves released names)
