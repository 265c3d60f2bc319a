"""The archive: parquet objects, their manifests and the index of each table."""
