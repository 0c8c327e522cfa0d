"""Training new tokenizers: our own BPE, whose rounds can be watched, and SentencePiece through its library."""
