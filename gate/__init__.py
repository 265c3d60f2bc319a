"""The quality gate: pure judgements over evidence that is gathered separately."""
