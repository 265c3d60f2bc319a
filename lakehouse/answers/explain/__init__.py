"""Walks a published number back to the archive. It needs neither the warehouse nor the source."""
