"""Builds: the record of each attempt, and the choice of a model."""
