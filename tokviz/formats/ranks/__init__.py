"""Rank files, run by tiktoken."""
