"""What all routes share: who is asking, typed requests and replies, and posting a message."""
