"""Looking after the archive and the lake: status, verification and maintenance."""
