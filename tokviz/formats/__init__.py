"""One module a format, each giving a `Tokenizer`, and the means to find and read their files."""
