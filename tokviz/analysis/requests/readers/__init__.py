"""One module for each shape of request. Each has `read(body)`, which gives a `Conversation`."""
