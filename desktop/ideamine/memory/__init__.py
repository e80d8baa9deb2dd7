"""Memories of chats, entries, persona and reminders: their types, rules and SQL."""
