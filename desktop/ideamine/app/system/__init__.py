"""The app itself: its status, settings, backups, jobs and connections."""
