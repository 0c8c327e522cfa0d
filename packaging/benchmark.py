"""Measure tokviz beside its peers, and print a Markdown table. The exit status is 1 if a target is missed."""

import argparse
import compileall
import json
import math
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))  # For the tests' copies of OpenAI's rank files.

from benchmark_text import KB, MB, mixture  # noqa: E402

from tests.support import rank_file_content, tiktoken_cache_key  # noqa: E402
from tokviz import TokvizError  # noqa: E402
from tokviz.ui.startup.display_check import require_display  # noqa: E402

FRAME = 1000 / 60
ABOUT = 1.25  # "About" a limit is up to a quarter over it.
ALLOWED_STALLS = {"Loading `o200k_base`": 250}  # tiktoken holds the GIL while it builds its tables, once a run.
NORMALIZING = {"BERT": "google-bert/bert-base-uncased", "XLM-R": "FacebookAI/xlm-roberta-base"}
SIZES = {10 * KB: "10 KB", MB: "1 MB", 10 * MB: "10 MB"}


class Row(NamedTuple):
    what: str
    ours: str
    peer: str
    ratio: str
    target: str
    verdict: str


class NotMeasured(Exception):
    """Its message says why."""


def _figure(value: float, unit: str = "ms") -> str:
    return f"{value:,.{2 if value < 1 else 1 if value < 30 else 0}f} {unit}"


def _verdict(passes: bool) -> str:
    return "pass" if passes else "**miss**"


def faster(what: str, ours: float, peer_name: str, peer: float, times: float | None) -> Row:
    target, verdict = (f"≥ {times:g}×", _verdict(peer >= times * ours)) if times else ("none", "")
    return Row(what, _figure(ours), f"{peer_name}: {_figure(peer)}", f"{peer / ours:.1f}× as fast", target, verdict)


def within(
    what: str, ours: float, peer_name: str, peer: float, times: float, plus_frame: bool = False, unit: str = "ms"
) -> Row:
    target = f"≤ {times:g}× + a frame" if plus_frame else f"≤ {times:g}×"
    verdict = _verdict(ours <= times * peer + (FRAME if plus_frame else 0))
    return Row(what, _figure(ours, unit), f"{peer_name}: {_figure(peer, unit)}", f"{ours / peer:.2f}×", target, verdict)


def untargeted(what: str, ours: float, peer_name: str, peer: float) -> Row:
    return within(what, ours, peer_name, peer, math.inf)._replace(target="none", verdict="")


def at_most(what: str, ours: float, limit: float, unit: str = "ms") -> Row:
    if math.isnan(ours):
        raise NotMeasured("this system does not tell it")
    return Row(what, _figure(ours, unit), "", "", f"≤ {limit:.0f} {unit}", _verdict(ours <= limit))


class Benchmark:
    """Each public method gives some rows. Each figure comes from a fresh process with no settings."""

    def __init__(self, folder: Path, text: bytes) -> None:
        self._folder, self._corpus = folder, str(folder / "corpus.txt")
        Path(self._corpus).write_bytes(text)
        (folder / tiktoken_cache_key("o200k_base")).write_bytes(rank_file_content("o200k_base"))
        self._once = cache(self._probe)

    def _environment(self) -> dict[str, str]:
        home = tempfile.mkdtemp(dir=self._folder)
        return os.environ | {"TOKVIZ_HOME": home, "TIKTOKEN_CACHE_DIR": str(self._folder), "LANGUAGE": "en"}

    def _probe(self, name: str, *arguments: object, python_path: str | None = None) -> Any:
        command = [sys.executable, str(HERE / "benchmark_probe.py"), *name.split("."), json.dumps(arguments)]
        environment = self._environment() | ({"PYTHONPATH": python_path} if python_path else {})
        done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", errors="replace")
        if done.returncode or "Traceback" in done.stderr:
            print(done.stderr, file=sys.stderr)
            raise NotMeasured(f"{name} failed; its error is above")
        return json.loads(done.stdout.splitlines()[-1])

    def _old_tokenizers(self, source: str) -> float:
        if not (folder := os.environ.get("TOKVIZ_OLD_TOKENIZERS")):
            raise NotMeasured("run it through dev.py, which installs tokenizers 0.23")
        return float(self._probe("engines.old_tokenizers", self._corpus, source, python_path=folder))

    def _opening(self, name: str, size: int) -> float:
        return float(median(self._probe(name, self._corpus, size) for _run in range(3)))

    def _editing(self, size: int, one_line: bool = False) -> Any:
        return self._probe("window.editing", self._corpus, size, one_line)

    def _start(self, kind: str) -> list[float]:
        command, began = [sys.executable, str(HERE / "benchmark_start.py"), kind], time.perf_counter()
        with subprocess.Popen(command, env=self._environment(), stdout=subprocess.PIPE) as process:
            assert process.stdout
            times = {line.decode().strip(): 1000 * (time.perf_counter() - began) for line in process.stdout}
        if [*times] != ["shown", "complete"]:
            raise NotMeasured(f"no window showed, or an engine loaded before it: {[*times]}")
        return [*times.values()]

    def deepseek(self) -> Iterator[Row]:
        what, ours = "DeepSeek, 1 MB, IDs and spans", self._probe("engines.tokenize", self._corpus, "deepseek-v4")
        yield faster(what, ours, "`ds_token.encode`", self._probe("engines.deepseek_package", self._corpus), 30)
        yield faster(what, ours, "tokenizers 0.23", self._old_tokenizers("deepseek-v4"), 15)

    def o200k(self) -> Iterator[Row]:
        ours = self._probe("engines.tokenize", self._corpus, "o200k_base")
        peer = self._probe("engines.tiktoken_with_offsets", self._corpus)
        yield faster("`o200k_base`, 1 MB, IDs and spans", ours, "tiktoken with offsets", peer, 2.5)

    def normalizing(self) -> Iterator[Row]:
        for name, source in NORMALIZING.items():
            ours = self._probe("engines.tokenize", self._corpus, source)
            yield faster(f"{name}, 1 MB, IDs and spans", ours, "tokenizers 0.23", self._old_tokenizers(source), 1)

    def open(self) -> Iterator[Row]:
        ours = {}
        for size in (MB, 10 * MB):
            ours[size], peer = self._opening("window.first_paint", size), self._opening("window.highlighter", size)
            yield faster(f"Open {SIZES[size]} to coloured paint", ours[size], "`QSyntaxHighlighter`", peer, 5)
        yield within("Open 10 MB to coloured paint", ours[10 * MB], "1 MB", ours[MB], 10)

    def keys(self) -> Iterator[Row]:
        for place, size, one_line in (("at 10 MB", 10 * MB, False), ("on a 1 MB line", MB, True)):
            # In turns, since a shared machine can run at half its speed for the length of one process.
            turns = [(self._editing(size, one_line), self._editing(10 * KB, one_line)) for _turn in range(3)]
            large, small = (
                {act: median(run[act] for run in runs) for act in runs[0]} for runs in zip(*turns, strict=True)
            )
            for act, what in (("key", "A key"), ("scroll", "A page of scrolling"), ("page", "Page Down")):
                row = within(f"{what} {place}", large[act], "10 KB", small[act], 1.5)
                passes = large[act] <= min(1.5 * small[act], ABOUT * FRAME)
                yield row._replace(target=f"{row.target}, ≤ {ABOUT * FRAME:.0f} ms", verdict=_verdict(passes))
            yield untargeted(f"Page Down {place}, all views", large["followed"], "10 KB", small["followed"])

    def colours(self) -> Iterator[Row]:
        for size, name in SIZES.items():
            engine = self._probe("engines.engine_alone", self._corpus, size)
            yield within(f"A key to exact colours, {name}", self._editing(size)["colours"], "engine", engine, 3, True)

    def findings(self) -> Iterator[Row]:
        small, large = (self._probe("window.reviewing", self._corpus, size) for size in (MB, 10 * MB))
        for name in ("outline", "findings"):
            yield Row(f"The count to the {name}, 1 MB", _figure(small[name]), "", "", "none", "")
            yield within(f"The count to the {name}, 10 MB", large[name], "1 MB", small[name], ABOUT * 10)
        yield at_most("Longest stall: Outline, findings and all fixes in 10 MB", large["stall"], ABOUT * 100)

    def start(self) -> Iterator[Row]:
        runs = [(*self._start("tokviz"), self._start("empty")[0]) for _run in range(8)]
        shown, complete, empty = map(median, zip(*runs[1:], strict=True))
        yield within("Start to a visible window", shown, "empty window", empty, 2.5)
        yield untargeted("Start to the complete Text page", complete, "empty window", empty)

    def stalls(self) -> Iterator[Row]:
        for what, longest in self._probe("window.stalls", self._corpus).items():
            yield at_most(f"Longest stall: {what}", longest, ABOUT * ALLOWED_STALLS.get(what, 100))
        for name, source in NORMALIZING.items():
            longest = self._once("window.normalizing_stalls", self._corpus, source)
            yield at_most(f"Longest stall: Loading {name}", longest["loading"], ABOUT * 100)
            yield at_most(f"Longest stall: Opening 10 MB with {name}", longest["opening"], ABOUT * 100)

    def memory(self) -> Iterator[Row]:
        small, large = (self._probe("window.memory", self._corpus, size) for size in (MB, 10 * MB))
        yield at_most("Peak memory, opening and typing in 10 MB", large["typing"], 800, "MB")
        yield at_most("Peak memory, then showing Compare", large["comparing"], 800, "MB")
        yield within("Peak memory at 10 MB", large["comparing"], "1 MB", small["comparing"], 10, unit="MB")
        for name, source in NORMALIZING.items():
            peak = self._once("window.normalizing_stalls", self._corpus, source)["peak"]
            yield at_most(f"Peak memory, opening 10 MB with {name} as a third", peak, 800, "MB")

    def filter(self) -> Iterator[Row]:
        what, times = "Filter 200,000 entries", self._probe("engines.filtering")
        yield faster(what, times["ours"], "proxy on a Python model", times["python"], 20)
        yield faster(what, times["ours"], "proxy on a `QStringListModel`", times["native"], None)

    def train(self) -> Iterator[Row]:
        times = self._probe("engines.training", self._corpus)
        yield faster("One merge of training on 1 MB", times["ours"], "recounting", times["peer"], 50)

    def gguf(self) -> Iterator[Row]:
        path = str(self._folder / "model.gguf")
        file = self._probe("engines.write_gguf", path)
        what = f"Open a GGUF of {file['bytes'] / MB:.1f} MB and {file['merges']:,} merges"
        runs = [[self._probe(f"engines.{name}", path) for name in ("open_gguf", "gguf_reader")] for _run in range(3)]
        ours, peer = map(median, zip(*runs, strict=True))
        yield faster(what, ours, "`gguf.GGUFReader`", peer, 5)


GROUPS: dict[str, Callable[[Benchmark], Iterator[Row]]] = {
    name: method for name, method in vars(Benchmark).items() if not name.startswith("_")
}


def _describe(files: list[Path], named_bytes: int) -> str:
    try:
        require_display()
    except TokvizError:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    libraries = ", ".join(f"{name} {version(name)}" for name in ("PySide6-Essentials", "tokenizers", "tiktoken"))
    named = f", and {named_bytes / MB:.1f} MB from {', '.join(file.name for file in files)}" if files else ""
    load = f", load {os.getloadavg()[0]:.1f}" if hasattr(os, "getloadavg") else ""
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores{load}; "
        f"Python {platform.python_version()}, {libraries}; display: {os.environ.get('QT_QPA_PLATFORM', 'real')}.\n"
        f"Text: Python's standard library{named}.\n"
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="dev.py benchmark", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="text files, or folders of .txt files, to mix in")
    parser.add_argument("--rows", default=",".join(GROUPS), help="which to measure (default: %(default)s)")
    options = parser.parse_args()
    if unknown := [name for name in options.rows.split(",") if name not in GROUPS]:
        parser.error(f"no rows are called {unknown[0]!r}; choose from {', '.join(GROUPS)}")
    try:
        text, named_bytes = mixture(options.files)
    except TokvizError as error:
        parser.error(str(error))
    sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)  # type: ignore[union-attr]
    print(_describe(options.files, named_bytes))
    print("| What | tokviz | Peer | Ratio | Target | Result |\n|---|---|---|---|---|---|")
    compileall.compile_dir(HERE.parent / "tokviz", quiet=2)  # As installing does, and has done for the peers.
    failed = False
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        benchmark = Benchmark(Path(folder), text)
        for name in options.rows.split(","):
            try:
                for row in GROUPS[name](benchmark):
                    print(f"| {' | '.join(row)} |")
                    failed |= row.verdict == _verdict(False)
            except NotMeasured as reason:
                print(f"| {name} | | | | | **not measured**: {reason} |")
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
