"""Keeps the names of released versions working. `moved` lists them, and `hook` serves them."""
