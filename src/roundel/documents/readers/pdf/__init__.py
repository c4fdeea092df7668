"""PDFs: from positioned glyphs to lines, columns and tables."""
