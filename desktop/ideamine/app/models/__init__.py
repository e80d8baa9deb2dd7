"""Calling a model, and what the calls have cost."""
