"""The command line, with a module for the commands of each feature."""
