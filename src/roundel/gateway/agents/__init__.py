"""The gateway's agents and their prompts."""
