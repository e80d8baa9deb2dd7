"""Sync between machines: serving as a hub, joining one, and sharing the prompt log."""
