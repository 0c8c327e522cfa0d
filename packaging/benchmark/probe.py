"""Runs one function of the benchmark in a fresh process: probe.py MODULE FUNCTION ARGUMENTS_AS_JSON."""

import json
import os
import sys
from importlib import import_module

if __name__ == "__main__":
    module, function, arguments = sys.argv[1:]
    print(json.dumps(getattr(import_module(module), function)(*json.loads(arguments))), flush=True)
    os._exit(0)  # Taking down a window with 10 MB in it is no part of any figure.
