"""The one search over notes, chats, entries and ideas."""
