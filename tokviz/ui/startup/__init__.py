"""From the command line to the first frame, and what keeps the process alive."""
