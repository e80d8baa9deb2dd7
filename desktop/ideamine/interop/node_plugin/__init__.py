"""The Node plugin that this app replaces: its ideas.json, its hub and its installation."""
