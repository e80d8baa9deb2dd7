"""The formats of other tools, read into our types and written from them."""
