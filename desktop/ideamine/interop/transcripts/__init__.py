"""A reader for each tool's chats."""
