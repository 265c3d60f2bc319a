"""Throw-away servers on loopback, for the demo, the tests and `make stack`."""
