"""How one word becomes tokens, step by step. Engines give the IDs; these models explain them."""
