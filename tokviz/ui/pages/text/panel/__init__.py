"""The side panel of the Text page, and its views."""
