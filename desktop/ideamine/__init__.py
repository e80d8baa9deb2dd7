"""ideamine. Its commands, routes and settings are stable; these modules are not a public API."""

__version__ = "1.1.0"
