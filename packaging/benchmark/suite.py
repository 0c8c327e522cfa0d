"""What the benchmark measures, and the targets."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

from corpus import KB, MB, middle, write_folder
from engines import tokenizer_json
from rows import ABOUT, FRAME, NotMeasured, Row, at_most, faster, only, untargeted, verdict_of, within

from tests.support import hub_file, rank_file_content, tiktoken_cache_key

HERE = Path(__file__).resolve().parent
ALLOWED_STALLS = {"Loading `o200k_base`": 250}  # tiktoken holds the GIL while it builds its tables, once a run.
NORMALIZING = {"BERT": "google-bert/bert-base-uncased", "XLM-R": "FacebookAI/xlm-roberta-base"}
SMALL_MODELS = ["cl100k_base", "r50k_base", "p50k_base", "openai-community/gpt2", "google-t5/t5-small"]
LINE = "Hello, world. 你好，世界。"
FOLDERS = [("100 MB", 10), ("1 GB", 100)]
SIZES = {10 * KB: "10 KB", MB: "1 MB", 10 * MB: "10 MB"}


def _installed_apart(variable: str) -> str:
    if not (folder := os.environ.get(variable)):
        raise NotMeasured("run it through dev.py, which installs the peers")
    return folder


def _engine_file(source: str) -> str:
    """What a script with the bare library would open."""
    return "o200k_base" if source == "gpt-4o" else tokenizer_json(source)


class Benchmark:
    """Each public method gives some rows. Each figure comes from a fresh process with no settings."""

    def __init__(self, folder: Path, text: bytes, models: list[Path]) -> None:
        self._folder, self._corpus = folder, str(folder / "corpus.txt")
        Path(self._corpus).write_bytes(text)
        for name in ("o200k_base", "cl100k_base", "p50k_base", "r50k_base"):
            (folder / tiktoken_cache_key(name)).write_bytes(rank_file_content(name))
        self._models = {"DeepSeek": "deepseek-v4", "`gpt-4o`": "gpt-4o"}
        self._models |= {f"`{path.name}`": str(path) for path in models if path.is_dir()}
        self._sentencepiece_files = [path for path in models if not path.is_dir()]
        self._once = cache(self._probe)

    def _environment(self) -> dict[str, str]:
        home = tempfile.mkdtemp(dir=self._folder)
        return os.environ | {"TOKVIZ_HOME": home, "TIKTOKEN_CACHE_DIR": str(self._folder), "LANGUAGE": "en"}

    def _probe(self, name: str, *arguments: object, python_path: str | None = None) -> Any:
        command = [sys.executable, str(HERE / "probe.py"), *name.split("."), json.dumps(arguments)]
        environment = self._environment() | ({"PYTHONPATH": python_path} if python_path else {})
        done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", errors="replace")
        if done.returncode or "Traceback" in done.stderr:
            print(done.stderr, file=sys.stderr)
            raise NotMeasured(f"{name} failed; its error is above")
        return json.loads(done.stdout.splitlines()[-1])

    def _old_tokenizers(self, source: str) -> float:
        folder = _installed_apart("TOKVIZ_OLD_TOKENIZERS")
        return float(self._probe("engines.old_tokenizers", self._corpus, source, python_path=folder))

    def _command(self, *arguments: object, cores: int = 0) -> Any:
        return self._probe("commands.tokviz", list(map(str, arguments)), cores)

    def _in_turns(self, turns: int, *measures: Callable[[], dict[str, float]]) -> list[dict[str, float]]:
        """Each figure is from the turn in which the ratio of the first measure to the best of the others is the median.

        A shared machine can run at half its speed for a while, so only figures that are close in time compare.
        """
        results = [[measure() for measure in measures] for _turn in range(turns)]

        def middle_turn(name: str) -> list[dict[str, float]]:
            return sorted(results, key=lambda runs: runs[0][name] / (min(run[name] for run in runs[1:]) or 1))[
                turns // 2
            ]

        return [{name: middle_turn(name)[at][name] for name in results[0][0]} for at in range(len(measures))]

    def _opening(self, name: str, size: int) -> float:
        return float(median(self._probe(name, self._corpus, size) for _run in range(3)))

    def _editing(self, size: int, one_line: bool = False) -> Any:
        return self._probe("window.editing", self._corpus, size, one_line)

    def _start(self, kind: str, environment: dict[str, str]) -> list[float]:
        command, began = [sys.executable, str(HERE / "start.py"), kind], time.perf_counter()
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
            assert process.stdout
            times = {line.decode().strip(): 1000 * (time.perf_counter() - began) for line in process.stdout}
        if [*times] != ["shown", "complete"]:
            raise NotMeasured(f"no window showed, or an engine loaded before it: {[*times]}")
        return [*times.values()]

    def count(self) -> Iterator[Row]:
        for name, source in self._models.items():
            count = partial(self._command, "count", "-t", source, "--text", LINE)
            ours, bare = self._in_turns(7, count, partial(self._probe, "commands.bare", _engine_file(source), LINE))
            assert ours["tokens"] == bare["tokens"]
            what = f"`tokviz count` on one line, {name}"
            yield within(what, ours["time"], "bare engine", bare["time"], 1.25)
            yield within(f"{what}, peak memory", ours["peak"], "bare engine", bare["peak"], 1.25, unit="MB")

    def pick(self) -> Iterator[Row]:
        for name, source in self._models.items():
            pick = partial(self._probe, "models.first_colours", source)
            ours, bare = self._in_turns(7, pick, partial(self._probe, "commands.bare_load", _engine_file(source)))
            yield within(f"Picking {name} to its colours", ours["time"], "bare load", bare["time"], 1.4)

    def idle(self) -> Iterator[Row]:
        peer = (
            self._probe("empty.idle_megabytes")
            + self._probe("commands.bare", _engine_file("deepseek-v4"), LINE)["peak"]
        )
        ours = self._probe("models.megabytes_after", [])[-1]
        yield within("The idle window, with DeepSeek", ours, "empty window + bare engine", peer, 1.25, unit="MB")
        sources = [*self._models.values(), *NORMALIZING.values(), *SMALL_MODELS, "HuggingFaceTB/SmolLM2-135M-Instruct"]
        ten = sources[:10]
        largest = sorted(ten, key=lambda source: self._command("count", "-t", source, "--text", LINE)["peak"])[-3:]
        ours, peer = max(self._probe("models.megabytes_after", ten)), self._probe("models.megabytes_with", largest)
        yield within("Ten models in turn, the most at rest", ours, "the three largest", peer, 1, unit="MB")

    def large(self) -> Iterator[Row]:
        folder = _installed_apart("TOKVIZ_PEERS")
        for name, source in (("DeepSeek", "deepseek-v4"), ("`o200k_base`", "o200k_base")):
            names = ["tokviz", "fastokens", "gigatoken", *(["tokenizers"] if source == "deepseek-v4" else [])]
            measure = partial(self._probe, "peers.whole_corpus", self._corpus, source, python_path=folder)
            ours, *peers = self._in_turns(5, *(partial(measure, each) for each in names))
            assert all(peer["checksum"] == ours["checksum"] for peer in peers)
            peer, peer_name = min((peer["time"], each) for peer, each in zip(peers, names[1:], strict=True))
            yield within(f"{name}, 10 MB, IDs and spans", ours["time"], f"`{peer_name}`, IDs", peer, 1.5)

    def folder(self) -> Iterator[Row]:
        small, large = (write_folder(self._folder / name, Path(self._corpus), copies) for name, copies in FOLDERS)
        for name, source in list(self._models.items())[:2]:
            count = partial(self._command, "count", "-t", source, "--json")
            two, one = self._in_turns(3, partial(count, small, cores=2), partial(count, small, cores=1))
            yield faster(f"A folder of 100 MB on two cores, {name}", two["time"], "one core", one["time"], 1.6)
            peak = count(large, cores=2)["peak"]
            yield within(f"Peak memory for a folder of 1 GB, {name}", peak, "100 MB", two["peak"], 1.1, unit="MB")

    def growth(self) -> Iterator[Row]:
        files = [*self._sentencepiece_files, hub_file("google-t5/t5-small", "spiece.model")]
        commands = [(f"`count`, `{file.name}`", ["count", "-t", str(file)], (MB, 10 * MB)) for file in files]
        for name, command, sizes in [*commands, ("`merges`, DeepSeek", ["merges"], (MB, 5 * MB))]:
            peaks, path = [], self._folder / "part.txt"
            for size in sizes:
                path.write_bytes(middle(Path(self._corpus).read_bytes(), size).encode())
                peaks.append(self._command(*command, path)["peak"])
            growth = (peaks[1] - peaks[0]) * MB / (sizes[1] - sizes[0])
            yield at_most(f"Peak memory for each further byte: {name}", growth, 10, "bytes")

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
            large, small = self._in_turns(3, *(partial(self._editing, each, one_line) for each in (size, 10 * KB)))
            for act, what in (("key", "A key"), ("scroll", "A page of scrolling"), ("page", "Page Down")):
                row = within(f"{what} {place}", large[act], "10 KB", small[act], 1.5)
                passes = large[act] <= min(1.5 * small[act], ABOUT * FRAME)
                yield row._replace(target=f"{row.target}, ≤ {ABOUT * FRAME:.0f} ms", verdict=verdict_of(passes))
            yield untargeted(f"Page Down {place}, all views", large["followed"], "10 KB", small["followed"])

    def colours(self) -> Iterator[Row]:
        for size, name in SIZES.items():
            ours, engine = self._editing(size)["colours"], self._probe("engines.engine_alone", self._corpus, size)
            yield within(f"A key to exact colours, {name}", ours, "engine", engine, 3, True)
        yield at_most(f"A key to exact colours, {name}", ours, 100)

    def findings(self) -> Iterator[Row]:
        small, large = (self._probe("window.reviewing", self._corpus, size) for size in (MB, 10 * MB))
        for name in ("outline", "findings"):
            yield only(f"The count to the {name}, 1 MB", small[name])
            yield within(f"The count to the {name}, 10 MB", large[name], "1 MB", small[name], ABOUT * 10)
        yield at_most("Longest stall: Outline, findings and all fixes in 10 MB", large["stall"], ABOUT * 100)

    def start(self) -> Iterator[Row]:
        environment = self._environment()
        drafts = Path(environment["TOKVIZ_HOME"], "settings", "drafts")
        drafts.mkdir(parents=True)
        last_text = middle(Path(self._corpus).read_bytes(), 10 * KB)
        (drafts / "1.draft").write_bytes(b'{"version": 1, "pages": {}}\n' + last_text.encode())
        runs = [(*self._start("tokviz", environment), self._start("empty", environment)[0]) for _run in range(8)]
        shown, complete, empty = map(median, zip(*runs[1:], strict=True))
        yield within("Start to a visible window", shown, "empty window", empty, 2.5)
        yield within("Start to the complete Text page", complete, "empty window", empty, 2.5)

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
