"""Chats with Claude Code and other tools: their common form, their digests, and the prompt log."""
