"""What all routes share: who is asking, typed requests and responses, and posting a message."""
