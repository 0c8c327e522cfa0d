"""From a chat request to the tokens that a model gets. Start at `counting.count_chat`.

A reader turns a request into a `Conversation`, and a renderer turns that into a `Prompt`.
"""
