"""Checked answers, and the documents behind them."""
