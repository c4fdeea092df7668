"""The agent that users make, and the driver that runs it."""
