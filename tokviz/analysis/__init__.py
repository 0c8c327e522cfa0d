"""Questions about tokenizers and texts, answered through the interface of the core."""
