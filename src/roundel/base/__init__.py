"""What every layer uses: errors, messages, text and threads."""
