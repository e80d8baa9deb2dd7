"""A folder of Markdown notes: reading and writing it, its index, its graph, and recall."""
