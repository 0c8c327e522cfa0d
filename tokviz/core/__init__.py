"""Tokenizers in the abstract: no Qt, no engine, no files and no network."""
