"""Work that starts at a time, and not with a message."""
