"""`lakehouse queries`: finding a query in the fleet, and one query's history."""
