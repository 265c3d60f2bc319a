"""The transform: runs dbt on the admitted days, into the warehouse."""
