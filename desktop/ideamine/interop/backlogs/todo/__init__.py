"""Reads a TODO file: a Markdown list, or a todo.txt with a task on each line."""
