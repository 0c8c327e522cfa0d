"""From a chat request to the tokens that a model gets. Start at `counting.count_chat`."""
