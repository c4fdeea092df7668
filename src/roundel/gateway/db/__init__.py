"""The gateway's schema, and its way of writing the journal."""
