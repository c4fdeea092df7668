"""The HTTP APIs: the gateway's own, and those that other tools speak."""
