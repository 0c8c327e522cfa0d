"""From files to a `Tokenizer`. Start at `opening.gather`, and then `opening.open_files`."""
