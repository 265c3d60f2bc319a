"""Metabase: its read-only way into the lake, and the dashboards."""
