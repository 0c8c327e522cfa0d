"""Tokenizers against each other: on one text, on several, and by their vocabularies."""
