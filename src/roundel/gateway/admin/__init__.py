"""Setting a gateway up, and looking after it."""
