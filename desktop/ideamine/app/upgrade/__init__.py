"""The parts of an upgrade that a migration's SQL cannot do."""
