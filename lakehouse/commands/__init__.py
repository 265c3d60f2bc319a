"""The commands. Each module has a Typer `app`, and imports what is slow inside its commands."""
