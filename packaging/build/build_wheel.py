"""Build the sdist and, from it, the wheel into dist/. Then install the wheel in a clean environment and use it."""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import smoke

import tokviz

ROOT = Path(__file__).resolve().parents[2]
DIST = ROOT / "dist"


def step(*command: str | Path) -> None:
    if subprocess.call(command, cwd=ROOT):
        sys.exit(f"This failed, for the reason above: {' '.join(map(str, command))}")


def build_wheel() -> Path:
    # Asked for neither, `build` makes the wheel from the sdist. With no isolation it uses the pinned hatchling.
    step(sys.executable, "-m", "build", "--no-isolation", "--outdir", DIST)
    return DIST / f"tokviz-{tokviz.__version__}-py3-none-any.whl"


def clean_install(folder: Path, *requirements: str | Path) -> Path:
    """Returns the new environment's folder of programs."""
    print(f"Installing into {folder}", flush=True)
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    step(os.environ.get("TOKVIZ_TARGET_PYTHON", sys.executable), "-m", "venv", "--without-pip", folder)
    python = programs / ("python.exe" if os.name == "nt" else "python")
    options = ["--quiet", "--disable-pip-version-check", "--no-compile", "--constraint", "packaging/constraints.txt"]
    step(sys.executable, "-m", "pip", "--python", python, "install", *options, *requirements)
    return programs


def counts_claude(programs: Path) -> bool:
    """Whether an environment's Python is new enough for that."""
    return subprocess.call([programs / "python", "-c", "import sys; sys.exit(sys.version_info < (3, 12))"]) == 0


def main() -> None:
    wheel = build_wheel()
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(wheel) as archive:
        archive.extractall(Path(scratch, "unpacked"))
        smoke.check_resources(Path(scratch, "unpacked", "tokviz", "_resources"))
        programs = clean_install(Path(scratch, "environment"), wheel)
        smoke.check(programs, counts_claude(programs))
    print(f"{wheel} works.")


if __name__ == "__main__":
    sys.exit(__doc__) if sys.argv[1:] else main()
