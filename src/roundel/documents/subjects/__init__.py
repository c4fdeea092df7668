"""Whom and when documents and questions are about."""
