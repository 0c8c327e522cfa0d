"""Things that happen in steps: the replay under the editor, and the stage that shows one to a room."""
