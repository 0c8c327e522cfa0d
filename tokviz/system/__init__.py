"""The machine: its folders, writing by rename, child processes, the language, and reading a text file."""
