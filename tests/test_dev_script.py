"""The set-up script's decisions. Its installers are replaced, so that nothing here changes the machine."""

import importlib.util
import io
import sys

import pytest

from tests.support import REPOSITORY


@pytest.fixture
def dev(tmp_path):
    """The script, in a checkout of its own."""
    (tmp_path / "packaging").mkdir()
    for name in ("packaging/dev.py", "packaging/constraints.txt", "pyproject.toml"):
        (tmp_path / name).write_bytes((REPOSITORY / name).read_bytes())
    spec = importlib.util.spec_from_file_location("dev", tmp_path / "packaging" / "dev.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.ENVIRONMENT.mkdir()
    module.commands = []
    module.find_newer_python, module.newer_python = module.newer_python, lambda: None
    module.succeeds = lambda *command: module.commands.append(list(map(str, command))) or True
    return module


@pytest.fixture
def debian(dev):
    """A Debian that lacks libegl1, and has libglib2.0-0 under its newer name."""
    rows = [f"installed {name} " for name in {*dev.LIBRARIES, *dev.FONTS} - {"libegl1", "libglib2.0-0"}]
    rows += ["config-files libegl1 ", "installed libglib2.0-0t64 libglib2.0-0 (= 2.80), other"]
    dev.uses_apt = lambda: True
    dev.output_of = lambda *command: "\n".join(rows)
    dev.is_root = dev.can_ask = lambda: False
    return dev


def test_it_installs_only_what_has_changed(dev):
    dev.environment_works = lambda: True
    for with_tools in (False, False, True, True, False):
        dev.prepare_environment(with_tools)
    dev.CONSTRAINTS.write_text("numpy==2.0\n", encoding="utf-8")
    dev.prepare_environment(False)
    assert [command[-1] for command in dev.commands] == [".", ".[dev]", "."]


def test_a_failed_install_is_tried_again(dev):
    dev.environment_works = lambda: True
    dev.succeeds = lambda *command: False
    for _attempt in range(2):
        with pytest.raises(dev.SetupError, match="pip could not install"):
            dev.prepare_environment(False)


def test_a_half_made_environment_is_made_again(dev):
    (dev.ENVIRONMENT / "pyvenv.cfg").touch()
    dev.has_venv_module = lambda: True
    dev.prepare_environment(False)
    assert dev.commands[0][1:] == ["-m", "venv", "--clear", str(dev.ENVIRONMENT)]


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins for Python are shell scripts")
def test_an_old_python_finds_a_newer_one_if_there_is_one(dev, tmp_path, monkeypatch):
    def program(path, line):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{line}\n", encoding="utf-8")
        path.chmod(0o755)

    dev.FULL_PYTHON = (sys.version_info.major, sys.version_info.minor + 1)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path / "pyenv"))
    program(tmp_path / "bin" / "python3.12", "exit 127")  # As pyenv's does for a version that is not chosen.
    assert dev.find_newer_python() is None
    program(tmp_path / "bin" / "python3.14", "echo \"'/usual'\"")
    assert dev.find_newer_python() == "/usual"
    program(tmp_path / "pyenv" / "versions" / "3.12.1" / "bin" / "python", "echo \"'/pyenv'\"")
    assert dev.find_newer_python() == "/pyenv"


def test_an_old_environment_is_replaced_only_on_request(dev, capsys):
    (dev.ENVIRONMENT / "pyvenv.cfg").touch()
    dev.environment_works, dev.environment_is_new_enough = lambda: True, lambda: False
    with pytest.raises(dev.SetupError, match=r"No Python 3\.12"):
        dev.main(["upgrade"])
    dev.newer_python = lambda: "newer"
    dev.prepare_environment(False)
    assert "dev.py upgrade" in capsys.readouterr().err
    assert not any("venv" in command for command in dev.commands)
    dev.main(["upgrade"])
    assert ["newer", "-m", "venv", "--clear", str(dev.ENVIRONMENT)] in dev.commands


def test_a_folder_that_is_no_environment_is_left_alone(dev):
    (dev.ENVIRONMENT / "notes.txt").touch()
    dev.has_venv_module = lambda: True
    with pytest.raises(dev.SetupError, match="Move it away"):
        dev.prepare_environment(False)
    assert dev.commands == []


def test_a_missing_venv_module_names_its_package(debian):
    debian.has_venv_module = lambda: False
    with pytest.raises(debian.SetupError, match=r"apt-get install python3\.\d+-venv"):
        debian.make_environment()


def test_root_installs_the_missing_packages(debian):
    debian.is_root = lambda: True
    debian.prepare_system()
    assert debian.commands[-1][-2:] == ["--no-install-recommends", "libegl1"]
    assert "sudo" not in debian.commands[-1]


def test_with_nobody_to_ask_it_says_what_is_missing(debian, capsys):
    debian.prepare_system()
    assert "sudo apt-get install libegl1\n" in capsys.readouterr().err
    assert debian.commands == []


def test_a_yes_installs_with_sudo(debian, monkeypatch):
    debian.can_ask = lambda: True
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    debian.prepare_system()
    assert (debian.commands[-1][0], debian.commands[-1][-1]) == ("sudo", "libegl1")


def test_a_no_is_remembered(debian, monkeypatch):
    debian.can_ask = lambda: True
    monkeypatch.setattr(sys, "stdin", io.StringIO("n\ny\n"))
    debian.prepare_system()
    debian.prepare_system()
    assert debian.commands == []


@pytest.mark.parametrize(
    ("arguments", "old", "new", "fails"),
    [([], 0, 0, False), ([], 1, 0, True), ([], 0, 1, True), ([], 5, 0, True), (["tests/ui"], 5, 0, False)],
)
def test_either_run_can_fail_the_tests(dev, monkeypatch, arguments, old, new, fails):
    dev.environment_works = lambda: True
    dev.prepare_system = lambda: None
    monkeypatch.setattr(dev.subprocess, "call", lambda command, **options: old if "engine" in command else new)
    assert bool(dev.test(arguments)) == fails


@pytest.mark.parametrize("name", ["benchmark", "screenshots", "translate"])
def test_a_script_gets_its_arguments_and_gives_its_status(dev, capfd, name):
    dev.prepare_environment = lambda with_tools: None
    dev.prepare_system = lambda: None
    dev.PYTHON = sys.executable
    code = "import os, sys; print(sys.argv[1:], os.environ.get('TOKVIZ_OLD_TOKENIZERS')); sys.exit(7)"
    script = dev.ROOT / "packaging" / dev.SCRIPTS[name]
    script.parent.mkdir()
    script.write_text(code, encoding="utf-8")
    assert dev.main([name, "--only", "a b"]) == 7
    peer = dev.OLD_TOKENIZERS_FOLDER if name == "benchmark" else None
    assert capfd.readouterr().out.strip() == f"['--only', 'a b'] {peer}"
