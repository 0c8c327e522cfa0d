"""One module for each prompt format. Each has `render`, which sees a `Conversation` and never the request."""
