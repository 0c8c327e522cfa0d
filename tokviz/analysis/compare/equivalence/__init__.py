"""Are two tokenizers the same? What differs in their parts, and a search for texts that get different IDs."""
