"""The row that sets a count against a model's context window and price."""
