"""Keeping each request inside the model's window."""
