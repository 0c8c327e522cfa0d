"""Where in the text each token lies."""
