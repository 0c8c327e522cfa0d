"""Where the bundle's tokviz-gui starts. Its tokviz starts in tokviz/__main__.py."""

import multiprocessing

from tokviz.cli.launcher import main

if __name__ == "__main__":
    multiprocessing.freeze_support()  # A child process is this program again, and leaves from here.
    main()
