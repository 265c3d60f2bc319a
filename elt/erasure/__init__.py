"""Erasing a text from all that we keep. It is the only code that alters an archived value."""
