"""The editor that keeps a text exactly, with its buffer and its undo."""
