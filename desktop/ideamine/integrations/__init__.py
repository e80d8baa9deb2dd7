"""Changes to other programs and to the system: made only on request, and all reversible."""
