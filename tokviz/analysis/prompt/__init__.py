"""What a prompt is made of, what it wastes or hides, what an edit did to it, and where to cut it.

`read_layout`, `find_parts`, `find_suspects` and `find_passages` need no model. They are pure Python, and their results
pickle, so the window can run them in a child process. `outline`, `audit`, `diff` and `split` then count.
"""
