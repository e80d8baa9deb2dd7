"""Confines the commands that run what a model has written."""
