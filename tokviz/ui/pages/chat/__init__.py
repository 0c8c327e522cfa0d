"""The Chat page: a request, the prompt that it becomes, and where its tokens go."""
