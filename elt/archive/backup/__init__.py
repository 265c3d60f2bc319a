"""Backup and restore. A backup has the storage's own layout, so one comparison serves both directions."""
