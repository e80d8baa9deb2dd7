"""Planning: web research, council runs, discovery, validation and roadmaps."""
