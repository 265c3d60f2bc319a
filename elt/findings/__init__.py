"""What cannot be rebuilt about findings: their episodes and their acknowledgements, kept in `control/`."""
