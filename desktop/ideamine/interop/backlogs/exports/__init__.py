"""Writes ideas as Markdown, CSV or JSON, and reads such an export back.

JSON has the format of ideas.json. The other two are for people, and show an idea as a `rows.Row`.
"""
