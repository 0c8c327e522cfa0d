"""What a count means for a model: its share of the context window, its price, and where to cut the text."""
