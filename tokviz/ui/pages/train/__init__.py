"""The Train page: making a tokenizer from a corpus, round by round, or extending one."""
