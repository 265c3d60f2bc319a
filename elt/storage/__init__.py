"""Where bytes are kept: the store interface, a directory, S3, control records and locks."""
