"""The Vocabulary page: every entry of the current tokenizer."""
