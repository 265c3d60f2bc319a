"""The lake and what reads it: publish, maintenance, write-back and dashboards."""
