"""Replaces PyInstaller's hook, which takes every plugin, and with them GTK and the GPL-only virtual keyboard."""

import re
from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

_WANTED = re.compile(
    r"(lib)?(q(windows|cocoa|xcb|wayland|offscreen|xdgdesktopportal|svg|svgicon|modernwindowsstyle|macstyle)"
    r"|(compose|ibus)platforminputcontextplugin|xdg-shell|adwaita|bradient)"
)

hiddenimports, binaries, datas = add_qt6_dependencies(__file__)
binaries = [
    (source, folder)
    for source, folder in binaries
    if "plugins" not in Path(folder).parts or _WANTED.fullmatch(Path(source).stem)
]
