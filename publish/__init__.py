"""The lake and what reads it: publish, maintenance, write-back and dashboards."""

import elt  # noqa: F401 (it installs the hook that serves released names)
