"""The operations on memories, entries, rules, persona, reminders and collections."""
