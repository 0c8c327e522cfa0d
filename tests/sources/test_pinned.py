import gzip
import hashlib
import json
import tempfile
from pathlib import Path

import pytest
from huggingface_hub import constants
from tiktoken_ext import openai_public

import tokviz
from tests.loopback import break_off, server_fixture  # noqa: F401
from tests.support import OPENAI_ENCODINGS, hub_file, tiktoken_cache_key
from tokviz.core.alphabet import to_stored
from tokviz.core.errors import Cancelled
from tokviz.core.progress import Progress
from tokviz.formats.patterns import PATTERNS, RANK_TABLE
from tokviz.formats.ranks.families import special_ids_of
from tokviz.formats.ranks.file import parse_ranks
from tokviz.sources import catalog, pinned
from tokviz.sources.download import DownloadError
from tokviz.sources.loading import needs_download
from tokviz.sources.pinned import cache_path, tiktoken_paths

R50K, O200K = (catalog.find(name).vocabulary.file for name in ("r50k_base", "o200k_base"))
R50K_PATH = "/encodings/r50k_base.tiktoken"
GPT2_PATH = "/openai-community/gpt2/resolve/main/vocab.json"
GPT2_NAMES = ["p50k_base", "p50k_edit", "r50k_base", "gpt2"]


@pytest.fixture(scope="module")
def r50k(rank_files):
    return (rank_files / R50K.name).read_bytes()


@pytest.fixture(scope="module")
def gpt2_vocab():
    return hub_file("openai-community/gpt2", "vocab.json").read_bytes()


def ready():
    return [name for name in OPENAI_ENCODINGS if not needs_download(name)]


def store(name, progress):
    pinned.content(catalog.find(name).vocabulary.file, progress, must_keep=True)


def assert_gpt2_opens():
    assert tokviz.load("gpt2").tokenize("Hello world").ids.tolist() == [15496, 995]


def test_our_table_is_tiktokens(monkeypatch):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda url, expected_hash: (url, expected_hash))
    monkeypatch.setattr(openai_public, "data_gym_to_mergeable_bpe_ranks", lambda **addresses: addresses)
    assert set(OPENAI_ENCODINGS) == set(openai_public.ENCODING_CONSTRUCTORS)
    for name in OPENAI_ENCODINGS:
        family, file = RANK_TABLE["files"][name], catalog.find(name).vocabulary.file
        theirs = openai_public.ENCODING_CONSTRUCTORS[name]()
        assert PATTERNS[family["pattern"]]["pattern"] == theirs["pat_str"]
        assert (special_ids_of(family), family["sha256"]) == (theirs["special_tokens"], file.sha256)
        if name == "gpt2":
            address = theirs["mergeable_ranks"]["encoder_json_file"]
        else:
            address = file.address
            assert (address, file.sha256) == theirs["mergeable_ranks"]
        assert hashlib.sha1(address.encode()).hexdigest() in file.tiktoken_keys


def test_harmony_has_two_names_for_one_id(load):
    harmony = load("o200k_harmony")
    assert harmony.tokenize("<|endofprompt|><|reserved_200018|>").ids.tolist() == [200018, 200018]
    assert harmony.decode([200018]) == "<|endofprompt|>"


def test_a_file_is_downloaded_once(server, r50k):
    server.answers[R50K_PATH] = r50k
    assert ready() == []
    assert_gpt2_opens()
    assert ready() == ["r50k_base", "gpt2"]
    assert_gpt2_opens()
    assert server.asked == [R50K_PATH]


@pytest.mark.parametrize("variable", ["TIKTOKEN_CACHE_DIR", "DATA_GYM_CACHE_DIR", None])
def test_tiktokens_cache_is_copied_to_ours(server, r50k, monkeypatch, tmp_path, variable):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR")
    monkeypatch.delenv("DATA_GYM_CACHE_DIR", raising=False)
    folder = tmp_path / "data-gym-cache"
    folder.mkdir()
    (folder / tiktoken_cache_key("r50k_base")).write_bytes(r50k)
    if variable:
        monkeypatch.setenv(variable, str(folder))
    else:
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    store("gpt2", Progress())
    assert (cache_path(R50K).read_bytes(), server.asked) == (r50k, [])


def test_tiktokens_gpt2_json_serves_four_encodings(gpt2_vocab, server):
    path = tiktoken_paths(R50K)[1]
    path.parent.mkdir()
    path.write_bytes(gpt2_vocab)
    assert ready() == GPT2_NAMES
    assert tokviz.load("p50k_base").tokenize("  ").ids.tolist() == [50257]
    assert server.asked == []


@pytest.mark.parametrize("answer", [None, break_off, b"<html>Sign in to the hotel's network</html>"])
def test_the_hub_stands_in_for_openai(gpt2_vocab, server, r50k, answer):
    server.answers |= {R50K_PATH: answer, GPT2_PATH: gpt2_vocab}
    store("r50k_base", Progress())
    assert cache_path(R50K).read_bytes() == r50k


def test_o200k_is_rebuilt_from_a_tokenizer_json(server, rank_files):
    original = (rank_files / O200K.name).read_bytes()
    vocab = {to_stored(piece): rank for piece, rank in parse_ranks(original, "o200k").items()}
    definition = {"model": {"vocab": vocab | {"<|endoftext|>": 199999}}}
    server.answers["/openai/gpt-oss-20b/resolve/main/tokenizer.json"] = json.dumps(definition).encode()
    store("o200k_harmony", Progress())
    assert cache_path(O200K).read_bytes() == original


def test_a_wrong_file_is_never_kept_and_the_error_says_what_to_do(server, r50k, monkeypatch):
    server.answers[R50K_PATH] = r50k.replace(b"IQ== 0\nIg== 1", b"IQ== 1\nIg== 0")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(DownloadError, match=r"wrong SHA-256.*HF_HUB_OFFLINE.*download --from") as failure:
        tokviz.load("gpt2")
    assert failure.value.address == server.address + R50K_PATH
    assert failure.value.address in str(failure.value)
    assert (ready(), server.asked) == ([], [R50K_PATH])


def test_a_cancelled_download_leaves_nothing(server, r50k, tokviz_home):
    server.answers[R50K_PATH] = r50k
    progress = Progress(lambda activity, done, total: done and progress.cancel())
    with pytest.raises(Cancelled):
        store("gpt2", progress)
    assert (list(tokviz_home.iterdir()), server.asked) == ([], [R50K_PATH])


def test_a_damaged_file_is_set_aside_and_fetched_again(server, r50k):
    server.answers[R50K_PATH] = r50k
    for path in (cache_path(R50K), tiktoken_paths(R50K)[0]):
        path.parent.mkdir(parents=True)
        path.write_bytes(r50k[:5000])
    assert_gpt2_opens()
    assert cache_path(R50K).read_bytes() == r50k
    assert cache_path(R50K).with_suffix(".damaged").read_bytes() == r50k[:5000]
    assert tiktoken_paths(R50K)[0].read_bytes() == r50k[:5000]


def test_a_cache_that_cannot_be_written_stops_storing_but_not_opening(server, r50k, tokviz_home):
    server.answers[R50K_PATH] = r50k
    (tokviz_home / "cache").write_bytes(b"A file where the folder should be stops even root.")
    assert_gpt2_opens()
    with pytest.raises(tokviz.TokvizError, match="Could not write"):
        store("gpt2", Progress())


@pytest.mark.parametrize("form", ["plain", "gzip", "windows", "json"])
def test_a_file_is_imported_by_its_content(gpt2_vocab, server, r50k, tmp_path, form):
    forms = {
        "plain": r50k,
        "gzip": gzip.compress(r50k, 1),
        "windows": b"\xef\xbb\xbf" + r50k.replace(b"\n", b"\r\n"),
        "json": gpt2_vocab,
    }
    path = tmp_path / "download (1).txt"
    path.write_bytes(forms[form])
    assert pinned.import_file(path) == ready() == GPT2_NAMES
    assert cache_path(R50K).read_bytes() == r50k


def test_other_files_are_refused(server, r50k, tmp_path):
    refusals = {
        r50k[: r50k.rindex(b"\n", 0, 9000)]: "known by their content",
        b'{"model": {"vocab": [["a", 0.5]]}, "a": 1}': "known by their content",
        gzip.compress(r50k, 1)[:9000]: "incomplete gzip",
        b"\x89PNG\r\n": "Line 1",
        b"": "lacks 256",
    }
    for content, message in refusals.items():
        (tmp_path / "file").write_bytes(content)
        with pytest.raises(tokviz.TokvizError, match=message):
            pinned.import_file(tmp_path / "file")
    with pytest.raises(tokviz.TokvizError, match="Could not read"):
        pinned.import_file(Path("no such file"))
    assert ready() == []
