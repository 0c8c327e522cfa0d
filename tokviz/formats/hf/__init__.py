"""Hugging Face's formats, run by `tokenizers`: tokenizer.json, and the vocabulary files that came before it."""
