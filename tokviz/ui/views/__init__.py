"""Widgets that show our values. Each gets values and emits signals."""
