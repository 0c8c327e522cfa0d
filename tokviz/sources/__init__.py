"""From a name or a path to a tokenizer's files. Start at `loading.load_tokenizer`."""
