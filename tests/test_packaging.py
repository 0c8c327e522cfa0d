"""The parts of a build that need no build. `dev.py wheel` and `dev.py bundle` check their own results."""

import configparser
import importlib
import importlib.metadata
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from PySide6.QtGui import QImageReader

from tests.support import REPOSITORY

PACKAGING = REPOSITORY / "packaging" / "build"
PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(PACKAGING)
    return importlib.import_module


def test_every_requirement_is_pinned():
    def names(lines):
        return {re.match(r"[\w-]*", line)[0].lower().replace("_", "-") for line in lines}

    pinned = names((PACKAGING.parent / "constraints.txt").read_text(encoding="utf-8").splitlines())
    assert names([*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["dev"], "pyinstaller"]) - pinned == set()


def test_the_desktop_entry_starts_the_launcher():
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(PACKAGING / "tokviz.desktop", encoding="utf-8")
    assert entry["Desktop Entry"]["Exec"].split()[0] in PROJECT["gui-scripts"]
    assert (REPOSITORY / "resources" / "icons" / f"{entry['Desktop Entry']['Icon']}.svg").is_file()
    if shutil.which("desktop-file-validate"):
        assert subprocess.check_output(["desktop-file-validate", PACKAGING / "tokviz.desktop"]) == b""


def test_qt_reads_every_size_of_both_icons(script, qapp, tmp_path):
    icons = script("app_icon")
    icons.write_icons(tmp_path)
    for name, sizes in {"tokviz.ico": icons.ICO_SIZES, "tokviz.icns": icons.ICNS_SIZES.values()}.items():
        reader = QImageReader(str(tmp_path / name))
        pictures = [reader.jumpToImage(index) and reader.read() for index in range(reader.imageCount())]
        assert [picture.width() for picture in pictures] == list(sizes)
        assert {
            picture.pixelColor(picture.width() * 2 // 3, picture.height() * 2 // 7).name() for picture in pictures
        } == {"#e69f00"}


@pytest.mark.parametrize(
    "name",
    [
        "PySide6/Qt/lib/libQt6Charts.so.6",
        "PySide6/Qt6VirtualKeyboard.dll",
        "PySide6/QtGraphs.pyd",
        "PySide6/Qt3DCore.abi3.so",
        "PySide6/Qt/lib/QtDataVisualization.framework/Versions/A/QtDataVisualization",
        "PySide6/Qt/lib/libQt6WaylandCompositor.so.6",
        "PySide6/Qt/plugins/platforminputcontexts/libqtvirtualkeyboardplugin.so",
        "libreadline.so.8",
        "python3.11/lib-dynload/_gdbm.cpython-311-x86_64-linux-gnu.so",
    ],
)
def test_a_gpl_library_stops_the_build(script, name):
    allowed = ["PySide6/Qt/lib/libQt6Core.so.6", "PySide6/Qt6Gui.dll", "PySide6/QtSvg.abi3.so", "libz.so.1"]
    with pytest.raises(SystemExit, match=re.escape(f"LGPL: {name}. ")):
        script("licensing").refuse_gpl([*allowed, name])


def a_file_of(package):
    return str(importlib.metadata.files(package)[0].locate())


def test_licences_follow_the_files(script, tmp_path, monkeypatch, capsys):
    licensing = script("licensing")
    packages = [importlib.metadata.distribution(name) for name in ("click", "pyside6-essentials", "pytest")]
    monkeypatch.setattr(importlib.metadata, "distributions", lambda: packages)
    licensing.write_licences(
        [a_file_of("click"), a_file_of("pyside6-essentials"), str(tmp_path / "libodd.so.1")], tmp_path
    )
    assert {path.name for path in tmp_path.iterdir()} == {"README.txt", "Python", "click", "pyside6-essentials"}
    assert b"Pallets" in (tmp_path / "click" / "licenses" / "LICENSE.txt").read_bytes()
    assert b"LESSER GENERAL PUBLIC" in (tmp_path / "pyside6-essentials" / "LGPL-3.0.txt").read_bytes()
    assert "libodd.so.1" in capsys.readouterr().err


def test_a_package_with_no_licence_stops_the_build(script, tmp_path, monkeypatch):
    (tmp_path / "bare-1.dist-info").mkdir()
    (tmp_path / "bare-1.dist-info" / "METADATA").write_bytes(b"Name: bare\nVersion: 1\n")
    (tmp_path / "bare-1.dist-info" / "RECORD").write_bytes(b"bare.py,,\n")
    (tmp_path / "bare.py").touch()
    bare = importlib.metadata.Distribution.at(tmp_path / "bare-1.dist-info")
    monkeypatch.setattr(importlib.metadata, "distributions", lambda: [bare])
    with pytest.raises(SystemExit, match="bare comes with no licence"):
        script("licensing").write_licences([str(tmp_path / "bare.py")], tmp_path / "licences")


def test_a_resource_left_out_is_named(script, tmp_path):
    shutil.copytree(REPOSITORY / "resources", tmp_path / "copy", ignore=shutil.ignore_patterns("welcome.txt"))
    with pytest.raises(SystemExit, match=r"left out: samples/welcome\.txt\.$"):
        script("smoke").check_resources(tmp_path / "copy")


@pytest.mark.parametrize("code", ["raise SystemExit(3)", "import traceback\ntry: 1 / 0\nexcept: traceback.print_exc()"])
def test_a_check_fails_on_a_status_or_a_traceback(script, tmp_path, code):
    with pytest.raises(SystemExit, match="failed with status"):
        script("smoke").User(tmp_path).run(Path(sys.executable), "-c", code)
