"""Reading DBTower's database: connections, its schema, and `COPY`."""
