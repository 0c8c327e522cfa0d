"""The Text page: a text, its tokens and IDs, and how they came about."""
