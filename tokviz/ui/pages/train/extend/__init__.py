"""The Train page's second tab: extending a vocabulary, in four steps."""
