"""Keeps one archive of ideas on several machines: the hub's side, and that of its members."""
