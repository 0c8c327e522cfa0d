"""Questions about a vocabulary's entries."""
