"""The operations on the vault: its notes, graph, topics, designs, folders and mirror."""
