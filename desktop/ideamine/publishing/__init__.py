"""The read-only copy of the dashboard."""
