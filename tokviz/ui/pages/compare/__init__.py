"""The Compare page: several tokenizers on one text, on many, and by their vocabularies."""
