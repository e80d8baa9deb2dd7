"""Importing from other tools, and exporting to them."""
