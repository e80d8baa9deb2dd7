"""Handing an idea to Claude Code, and following the build to its outcome."""
