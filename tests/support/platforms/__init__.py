"""Stand-ins for the chat platforms. Each is a context manager on loopback, and has the `settings` that reach it."""
