"""Backing up all that a user has stored, and restoring it."""
