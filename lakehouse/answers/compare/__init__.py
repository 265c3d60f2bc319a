"""`lakehouse compare`: which two periods, reading their comparison, and its three forms."""
