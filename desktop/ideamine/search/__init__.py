"""Hybrid (lexical and semantic) search. All that it stores is derived, and can be deleted.

There are two rankers, because each does better on its own kind of document (see the `rankers`
benchmark): `short_*` for ideas, and `long_*` for notes, chats and entries. They share the index,
the embedder, the vectors, and the handling of a query in `query`.
"""
