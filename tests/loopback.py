"""A web server on this machine that stands in for the makers' hosts and for the Hub."""

import contextlib
import hashlib
import re
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from tests.support import changed_catalog

COMMIT = "a" * 40


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        answer = self.server.answers.get(self.path)
        with contextlib.suppress(OSError):
            if answer is None:
                self.send_error(404)
            elif callable(answer):
                answer(self)
            else:
                self.begin(len(answer))
                self.wfile.write(answer)

    def do_HEAD(self):
        self.do_GET()

    def begin(self, length):
        self.send_response(200)
        self.send_header("Content-Length", str(length))
        self.end_headers()

    def log_message(self, *arguments):
        pass


def answer(status, body=b"", length=None, **headers):
    def send(handler):
        handler.send_response(status)
        for name, value in (headers | {"Content_Length": length or len(body)}).items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        if handler.command == "GET":
            handler.wfile.write(body)

    return send


class Answers(dict):
    def get(self, path):
        return super().get(path, self.otherwise)


def publish(server, files, otherwise=None, at="/org/model/resolve/main/", commit=COMMIT):
    server.answers = Answers(
        (place + name, answer(200, data, X_Repo_Commit=commit, ETag=hashlib.sha1(data).hexdigest()))
        for name, data in files.items()
        for place in (at, at.replace("/main/", f"/{commit}/"))
    )
    server.answers.otherwise = otherwise or answer(404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)


def stall(handler):
    handler.server.closing.wait()


def stall_midway(handler):
    handler.begin(100_000)
    handler.wfile.write(bytes(50_000))
    stall(handler)


def break_off(handler):
    handler.begin(100_000)
    handler.wfile.write(bytes(50_000))


@pytest.fixture(name="server")
def server_fixture(monkeypatch, tmp_path, tmp_path_factory):
    """Every cache is empty and every download comes here. `answers` maps paths to bytes or to handlers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.address = f"http://127.0.0.1:{server.server_port}"
        server.answers, server.asked, server.closing = {}, [], threading.Event()
        template = server.address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "tiktoken"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_TOKEN", raising=False)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "token"))
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        with changed_catalog(tmp_path_factory.mktemp("catalog"), partial(re.sub, r"https://[^/]+", server.address)):
            yield server
        server.closing.set()
        server.shutdown()
        thread.join()
    for thread in threading.enumerate():
        if thread.name == "download":
            thread.join()
