"""Reads a text into mentions: each number with all that the text says of it. An answer is read as a source is."""
