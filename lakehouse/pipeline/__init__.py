"""The chain, its stages and failure policy, run records and the schedule."""
