"""The tools that come with Roundel."""
