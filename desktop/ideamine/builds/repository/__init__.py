"""The git work of a build. None of it runs anything that a model has written."""
