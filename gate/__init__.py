"""The quality gate: pure judgements over evidence that is gathered separately."""

import elt  # noqa: F401 (it installs the hook that serves released names)
