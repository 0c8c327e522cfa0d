"""Replays and trainings as slides: plain shapes, which the stage, a PDF and an HTML page all draw alike."""
