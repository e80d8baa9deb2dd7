"""The operations for research, council runs, discovery, the radar, validation and roadmaps."""
