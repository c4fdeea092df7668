"""Bank reconciliations."""
