"""A file with a request on each line. Start at `counting.count_dataset`."""
