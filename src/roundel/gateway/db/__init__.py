"""The gateway's schema, its way of writing the journal, and the facts that its processes share."""
