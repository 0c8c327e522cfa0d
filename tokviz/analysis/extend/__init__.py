"""Adding a language's tokens to a vocabulary, with no old ID moved."""
