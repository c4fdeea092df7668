"""Rows of text as a statement: which column is what, and which way is money in."""
