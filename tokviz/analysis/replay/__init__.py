"""A replay, prepared for showing: its frames, its sentences, and the stages before it."""
