"""From what people have in their clipboard to a `Request`. Start at `parsing.parse_request`. Nothing is ever run."""
