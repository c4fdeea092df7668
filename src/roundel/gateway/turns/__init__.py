"""From a message that arrives to the reply that is queued."""
