"""Reads a backlog from CSV: a spreadsheet, or the export of Linear, Jira, Todoist or Trello.

`sheets` splits the text into cells, and `columns` finds the fields among them. `rows` and `todoist`
make the items, with `words` and `dates` for what a cell says.
"""
