"""What a chat is told: as it starts, at each prompt, before a tool runs, and on request."""
