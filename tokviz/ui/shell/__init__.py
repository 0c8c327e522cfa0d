"""The window around the pages: its menus, tabs and lessons."""
