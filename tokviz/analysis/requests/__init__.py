"""From a chat request to the tokens that a model gets. Start at `counting.count_chat`.

`pasted` turns text into a `Request`, a reader turns that into a `Conversation`, and a renderer writes its prompt.
"""
