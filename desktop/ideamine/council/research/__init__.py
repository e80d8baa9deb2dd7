"""Finds and reads sources on the web. Only `sources` is quick to import: the rest load httpx."""
