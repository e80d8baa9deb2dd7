"""Reads the backlogs of other tools: one module for each format, which all give `items.Backlog`."""
