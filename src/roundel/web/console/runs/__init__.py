"""A run, round by round."""
