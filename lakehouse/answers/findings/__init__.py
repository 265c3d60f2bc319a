"""The work list: reading findings from the lake, and writing them out."""
