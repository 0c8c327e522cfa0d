"""Build the app that needs no Python into dist/, and use it.

It is frozen from the wheel in a clean environment, so that no test tool can end up inside.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import smoke
from app_icon import write_icons
from build_wheel import DIST, ROOT, build_wheel, clean_install, counts_claude, step


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        programs = clean_install(scratch / "environment", build_wheel(), "pyinstaller")
        with_claude = counts_claude(programs)
        write_icons(scratch)
        options: list[str | Path] = [
            "--noconfirm",
            "--log-level=WARN",
            "--distpath",
            DIST,
            "--workpath",
            scratch / "work",
        ]
        print("Freezing", flush=True)
        step(programs / "pyinstaller", *options, ROOT / "packaging" / "build" / "tokviz.spec", "--", scratch)

    # The environment is gone by now, so the app cannot lean on it.
    if sys.platform == "darwin":
        app = DIST / "tokviz.app"
        programs, contents = app / "Contents" / "MacOS", app / "Contents" / "Resources"
        shutil.rmtree(DIST / "tokviz")
    else:
        app = programs = DIST / "tokviz"
        contents = app / "_internal"
        (contents / "licences").rename(app / "licences")
    if sys.platform == "linux":
        shutil.copy(ROOT / "packaging" / "build" / "tokviz.desktop", app)
        shutil.copy(ROOT / "resources" / "icons" / "tokviz.svg", app)
    smoke.check_resources(contents / "tokviz" / "_resources")
    smoke.check(programs, with_claude)
    size = sum(path.lstat().st_size for path in app.rglob("*") if path.is_file())
    print(f"{app} works. It takes {size / 1e6:.0f} MB.")
    if not with_claude:
        print("It cannot count for Claude. For that, install Python 3.12 or later, and build it again.")


if __name__ == "__main__":
    sys.exit(__doc__) if sys.argv[1:] else main()
