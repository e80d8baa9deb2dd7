"""Reaches GitHub through the user's own `gh`, which keeps the login. We never see a token."""
