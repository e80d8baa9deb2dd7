"""The operations on ideas: capturing, listing, editing, searching and triage."""
