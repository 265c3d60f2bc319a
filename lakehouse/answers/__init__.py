"""Reading the lake for a person: `explain`, and the output formats."""
