import hashlib
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from huggingface_hub import constants

import tokviz
from tests.formats.tokenizer_files import HELL, TOKENIZER_JSON, as_json, ids
from tests.loopback import COMMIT, answer, publish, server_fixture, stall  # noqa: F401
from tokviz import TokvizError
from tokviz.core.errors import Cancelled
from tokviz.core.progress import Progress
from tokviz.sources import hub, pinned
from tokviz.sources.download import DownloadError
from tokviz.sources.loading import load_tokenizer

NEWER = "b" * 40
MODEL = {"tokenizer.json": TOKENIZER_JSON, "tokenizer_config.json": as_json({"chat_template": "t"}), "model.bin": b"0"}


def test_only_tokenizer_files_are_fetched_and_only_once(server):
    publish(server, MODEL)
    reports = []
    tokenizer = load_tokenizer("org/model", Progress(lambda *report: reports.append(report)))
    assert (tokenizer.about.source, tokenizer.about.config) == ("org/model", {"chat_template": "t"})
    assert ("Downloading tokenizer.json from org/model", len(TOKENIZER_JSON), len(TOKENIZER_JSON)) in reports
    assert not any("model.bin" in path for path in server.asked)
    server.asked.clear()
    assert ids(tokviz.load("https://huggingface.co/org/model"), "hell") == [HELL]
    assert server.asked == ["/org/model/resolve/main/tokenizer.json"]  # Whether the branch has moved.


def template():
    return tokviz.load("org/model").about.config["chat_template"]


@pytest.mark.parametrize("vocabulary", ["tokenizer.json", "vocab.txt"])
def test_a_cached_model_follows_its_branch(server, monkeypatch, vocabulary):
    monkeypatch.setattr(hub, "PATIENCE", 60)
    publish(server, MODEL)
    assert template() == "t"
    content = TOKENIZER_JSON if vocabulary == "tokenizer.json" else b"[UNK]\n[CLS]\n[SEP]\nhell\n"
    publish(server, {vocabulary: content, "tokenizer_config.json": as_json({"chat_template": "u"})}, commit=NEWER)
    assert template() == "u"
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    server.asked.clear()
    assert (template(), server.asked) == ("u", [])


def test_an_update_that_breaks_off_leaves_the_old_model_whole(server, monkeypatch):
    monkeypatch.setattr(hub, "PATIENCE", 60)
    publish(server, MODEL)
    template()
    publish(server, MODEL | {"tokenizer_config.json": as_json({"chat_template": "u"})}, commit=NEWER)
    server.answers[f"/org/model/resolve/{NEWER}/tokenizer.json"] = answer(403)
    assert template() == "t"
    assert f"/org/model/resolve/{NEWER}/tokenizer_config.json" in server.asked
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert template() == "t"


def test_a_silent_server_is_asked_once_about_a_cached_model(server, monkeypatch):
    publish(server, MODEL, otherwise=answer(404))  # From such a mirror, which files are missing is not cached.
    template()
    monkeypatch.setattr(hub, "PATIENCE", 0.2)
    publish(server, {}, otherwise=stall)
    server.asked.clear()
    assert template() == "t"
    assert set(server.asked) <= {"/org/model/resolve/main/tokenizer.json"}


def test_a_commit_is_never_asked_about_again(server):
    publish(server, MODEL)
    tokviz.load(f"org/model@{COMMIT}")
    server.asked.clear()
    assert (ids(tokviz.load(f"org/model@{COMMIT}"), "hell"), server.asked) == ([HELL], [])


@pytest.mark.parametrize(
    ("name", "at"),
    [
        ("bert-base-uncased", "/bert-base-uncased/resolve/main/"),
        ("openai/gpt-oss-20b", "/openai/gpt-oss-20b/resolve/main/"),
        ("openai/whisper-tiny", "/openai/whisper-tiny/resolve/main/"),
        ("hf://org/model@refs/pr/7", "/org/model/resolve/refs%2Fpr%2F7/"),
    ],
)
def test_a_name_is_fetched_and_then_opens_offline(server, monkeypatch, name, at):
    publish(server, MODEL, at=at)
    source = tokviz.load(name).about.source
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert ids(tokviz.load(source), "hell") == [HELL]


def test_a_routed_model_or_a_slip_is_not_sent_to_the_hub(server, rank_files):
    pinned.import_file(rank_files / "r50k_base.tiktoken")
    assert tokviz.load("openai/davinci").about.vocabulary == "r50k_base"
    with pytest.raises(TokvizError, match="No tokenizer or model"):
        tokviz.load("my-secret-model")
    assert server.asked == []


def test_what_came_from_a_mirror_opens_when_it_is_down(server):
    publish(server, MODEL, otherwise=answer(404))
    tokviz.load("org/model")
    publish(server, {}, otherwise=answer(503))
    assert tokviz.load("org/model").about.config == {"chat_template": "t"}


def test_an_address_names_a_revision_and_a_folder(server):
    publish(server, MODEL, at="/org/model/resolve/v2/text/")
    about = tokviz.load("hf.co/org/model/resolve/v2/text/tokenizer.json?download=true").about
    assert about.source == "https://huggingface.co/org/model/blob/v2/text/tokenizer.json"
    assert about.config == tokviz.load("https://huggingface.co/org/model/tree/v2/text").about.config != {}


@pytest.mark.parametrize(
    ("reply", "cause", "may_pass"),
    [
        (answer(401, X_Error_Code="GatedRepo"), "is gated", False),
        (answer(403, X_Error_Code="GatedRepo"), "is gated", False),
        (answer(401, X_Error_Code="RepoNotFound"), "was not found", False),
        (answer(404, X_Error_Code="RevisionNotFound"), "no branch", False),
        (answer(404), "was not found", False),
        (None, "holds no tokenizer", False),
        (answer(503), "answered 503", True),
        (answer(403), "answered 403", True),
        (answer(200, b"<html>Log in to the Wi-Fi"), "Could not download", True),
        (stall, "could not be reached", True),
    ],
)
def test_each_failure_has_its_message(server, reply, cause, may_pass, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.2 if reply is stall else 30)
    publish(server, {}, otherwise=reply)
    with pytest.raises(TokvizError, match=cause) as caught:
        tokviz.load("org/model")
    assert isinstance(caught.value, DownloadError) == may_pass


def test_a_closed_port_is_unreachable(server, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        template = f"http://127.0.0.1:{deaf.getsockname()[1]}" + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        with pytest.raises(DownloadError, match="could not be reached"):
            tokviz.load("org/model")


def test_offline_mode_asks_nothing(server, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(DownloadError, match="HF_HUB_OFFLINE"):
        tokviz.load("org/model")
    assert server.asked == []


def test_cancel_does_not_wait_for_the_server(server):
    progress = Progress()
    publish(server, {}, otherwise=lambda handler: (progress.cancel(), stall(handler)))
    with pytest.raises(Cancelled):
        load_tokenizer("org/model", progress)


def test_whole_models_are_never_downloaded(server):
    publish(server, {}, otherwise=answer(200, length=1 << 30, X_Repo_Commit=COMMIT, ETag="b"))
    with pytest.raises(TokvizError, match="512 MB"):
        tokviz.load("org/model")
    with pytest.raises(TokvizError, match="only tokenizer files"):
        tokviz.load("https://huggingface.co/org/model/blob/main/q4.gguf")


@pytest.mark.parametrize("fetched_by", ["tokviz", "another program"])
def test_a_damaged_file_is_set_aside_and_fetched_again(server, tmp_path, monkeypatch, fetched_by):
    publish(server, MODEL)
    if fetched_by != "tokviz":
        blob = hashlib.sha1(b"blob %d\0" % len(TOKENIZER_JSON) + TOKENIZER_JSON).hexdigest()
        reply = answer(200, TOKENIZER_JSON, X_Repo_Commit=COMMIT, ETag=blob)
        server.answers["/org/model/resolve/main/tokenizer.json"] = reply
    tokviz.load("org/model")
    (cached,) = (tmp_path / "hub").glob("*/snapshots/*/tokenizer.json")
    if fetched_by != "tokviz":
        if not cached.is_symlink():
            pytest.skip("only a link names the hash")
        monkeypatch.setenv("TOKVIZ_HOME", str(tmp_path / "new home"))
    cached.write_bytes(TOKENIZER_JSON[:99])
    assert ids(tokviz.load("org/model"), "hell") == [HELL]
    assert [path.read_bytes() for path in (tmp_path / "hub").rglob("*.damaged")] == [TOKENIZER_JSON[:99]]


def test_a_cache_that_cannot_be_written_is_named(server, tmp_path):
    publish(server, MODEL)
    (tmp_path / "hub").touch()
    with pytest.raises(TokvizError, match="set HF_HOME"):
        tokviz.load("org/model")


def test_two_downloads_at_once_both_succeed(server):
    publish(server, MODEL)
    with ThreadPoolExecutor() as pool:
        assert [ids(each, "hell") for each in pool.map(tokviz.load, ["org/model"] * 2)] == [[HELL]] * 2
