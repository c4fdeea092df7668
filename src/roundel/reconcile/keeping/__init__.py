"""Where months are kept: the shelves that hold their files, and the rules for signed ones."""
