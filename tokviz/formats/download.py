"""Fetch one file over HTTP, with progress, a timeout and a Cancel that acts at once."""

import queue
import threading
from collections.abc import Mapping

from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.i18n import _

#: Seconds to wait for a connection, and then for each part of the answer.
TIMEOUT = 15.0
_CHUNK = 1 << 14
_CANCEL_POLL = 0.05


class DownloadError(TokvizError):
    """A vocabulary could not be had. The message says how to fetch it by hand from `address`."""

    def __init__(self, message: str, address: str = "") -> None:
        super().__init__(message)
        self.address = address


class TransferFailed(Exception):
    """One address failed. The message is the reason, for a `DownloadError` to quote."""


def fetch(
    address: str, activity: str, limit: int, progress: Progress, headers: Mapping[str, str] | None = None
) -> bytes:
    """The body at `address`, of at most `limit` bytes."""
    progress.report(activity)
    transfer = _Transfer(address, limit, headers)
    transfer.start()
    try:
        while True:
            try:
                event = transfer.events.get(timeout=_CANCEL_POLL)
            except queue.Empty:
                progress.check()
                continue
            if isinstance(event, tuple):
                progress.report(activity, *event)
                continue
            transfer.join()
            if isinstance(event, Exception):
                raise event
            return event
    finally:
        transfer.unwanted.set()


class _Transfer(threading.Thread):
    """Looking up a host, connecting and reading cannot be interrupted, so Cancel walks away from them."""

    def __init__(self, address: str, limit: int, headers: Mapping[str, str] | None) -> None:
        super().__init__(name="download", daemon=True)
        self._address, self._limit, self._headers = address, limit, headers
        self.unwanted = threading.Event()
        # Any number of (done, total), then the body or an error.
        self.events: queue.SimpleQueue[tuple[int, int] | bytes | Exception] = queue.SimpleQueue()

    def run(self) -> None:
        try:
            self.events.put(self._receive())
        except (OSError, ValueError) as error:  # The errors of requests are OSErrors.
            self.events.put(TransferFailed(_reason(error)))
        except Exception as error:
            self.events.put(error)

    def _receive(self) -> bytes:
        import requests

        body = bytearray()
        with requests.get(self._address, headers=self._headers, stream=True, timeout=TIMEOUT) as response:
            if response.status_code != requests.codes.ok:
                raise TransferFailed(_("the server answered {status}").format(status=response.status_code))
            length = response.headers.get("Content-Length", "")
            total = int(length) if length.isdecimal() and "Content-Encoding" not in response.headers else 0
            for chunk in response.iter_content(_CHUNK):
                body += chunk
                if self.unwanted.is_set():
                    break
                if max(total, len(body)) > self._limit:
                    raise TransferFailed(_("the server sent a far larger file than expected"))
                self.events.put((len(body), total))
        return bytes(body)


def _reason(error: Exception) -> str:
    from requests import exceptions

    # A stall in the middle of the body comes as a ConnectionError that was raised from a timeout.
    cause: BaseException | None = error
    while cause and not isinstance(cause, TimeoutError):
        cause = cause.__context__
    if cause:
        return _("no answer came for {seconds:g} seconds").format(seconds=TIMEOUT)
    if isinstance(error, exceptions.SSLError):
        return _("no secure connection could be made; REQUESTS_CA_BUNDLE can name your network's certificate")
    if isinstance(error, exceptions.ProxyError):
        return _("the proxy did not let the request through")
    if isinstance(error, exceptions.ChunkedEncodingError):
        return _("the connection broke off")
    if isinstance(error, exceptions.ConnectionError):
        return _("the server could not be reached")
    return str(error)
