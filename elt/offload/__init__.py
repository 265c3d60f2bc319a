"""The offload: copies new and changed rows from the source into the archive."""
