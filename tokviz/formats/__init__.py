"""From files to a `Tokenizer`. Start at `opening.open_folder`."""
