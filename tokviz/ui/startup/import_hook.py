"""Taking away PySide's hook on `import`, which serves only `from __feature__ import`.

It reads the source of every module that is imported, and keeps it. It also asks each for an attribute, which makes
pydantic, and with it the price list, fail to import if another thread is importing too.
"""

import builtins

import PySide6.QtCore  # noqa: F401 (It installs the hook.)


def drop_import_hook() -> None:
    names = vars(builtins)
    names["__import__"] = names.get("__orig_import__", names["__import__"])
