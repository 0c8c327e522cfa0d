"""Parts for any window. Nothing here knows of tokens."""
