"""GitHub issues: an idea becomes one, and each follows the other's closing."""
