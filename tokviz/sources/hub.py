"""A model's tokenizer files on the Hugging Face Hub, kept in the Hub client's own cache."""

import contextlib
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.formats.detection import check_size
from tokviz.formats.files import MAIN_FILES, TOKENIZER_SUFFIXES, WEIGHT_SUFFIXES, Folder
from tokviz.i18n import _
from tokviz.sources.download import DownloadError, Report, detached
from tokviz.system.paths import cache_dir, set_aside, write_file

_ID = r"\w[\w.-]{0,95}/\w[\w.-]{0,95}"
_ADDRESS = re.compile(
    rf"(?:(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co|hf-mirror\.com)/|hf://)(?P<repository>{_ID})"
    r"(?:/(?P<view>tree|blob|resolve|raw)/(?P<revision>[^/?#]+)(?:/(?P<path>[^?#]*))?)?/?(?:[?#].*)?",
    re.ASCII,
)
_FILE_SUFFIXES = (".json", ".txt", ".zip", *TOKENIZER_SUFFIXES, *WEIGHT_SUFFIXES)


class HubSource(NamedTuple):
    repository: str
    revision: str = "main"
    folder: str = ""
    file: str = ""

    @property
    def address(self) -> str:
        if self == HubSource(self.repository):
            return f"https://huggingface.co/{self.repository}"
        inside = "/".join(filter(None, [quote(self.revision, safe=""), quote(self.folder), quote(self.file)]))
        return f"https://huggingface.co/{self.repository}/{'blob' if self.file else 'tree'}/{inside}"

    @property
    def source(self) -> str:
        return self.repository if self == HubSource(self.repository) else self.address


def parse(source: str) -> HubSource | None:
    """A Hub id or address. What looks like a mistyped path is neither, and is never sent anywhere."""
    if match := _ADDRESS.fullmatch(source):
        folder, file = unquote(match["path"] or "").strip("/"), ""
        if match["view"] not in (None, "tree"):
            folder, _slash, file = folder.rpartition("/")
        return HubSource(match["repository"], unquote(match["revision"] or "main"), folder, file)
    return HubSource(source) if re.fullmatch(_ID, source, re.ASCII) and not source.endswith(_FILE_SUFFIXES) else None


class HubFolder(Folder):
    """Files are fetched as they are asked for. One that is cached is never asked about again."""

    def __init__(self, source: HubSource, progress: Progress) -> None:
        super().__init__(source.repository)
        self._source, self._progress = source, progress
        self._paths: dict[str, Path | None] = {}
        self._answered = self._offline = False
        self._bare_404: Exception | None = None
        if source.file.endswith((".gguf", *WEIGHT_SUFFIXES)):
            message = _("{name} is a whole model, and only tokenizer files are downloaded. Download it and open it.")
            raise TokvizError(message.format(name=source.file))

    def has(self, name: str) -> bool:
        return self.path(name) is not None

    def names(self) -> list[str]:
        if self._bare_404 and not any(self._paths.values()):
            raise self._explain(self._bare_404)
        return []

    def path(self, name: str) -> Path | None:
        if name not in self._paths:
            try:
                self._paths[name] = self._find(name)
            except (OSError, ValueError) as error:  # Such as a cache that cannot be read, or an invalid id.
                raise self._explain(error) from error
        return self._paths[name]

    def _find(self, name: str) -> Path | None:
        cached = self._cached(name)
        if isinstance(cached, str) and _is_damaged(Path(cached)):
            set_aside(Path(cached).resolve())
            Path(cached).unlink(missing_ok=True)
            cached, self._offline = None, False
        if cached is not None or self._offline:
            return Path(cached) if isinstance(cached, str) else None
        activity = _("Downloading {name} from {host}").format(name=name, host=self.label)
        try:
            return detached(lambda report: self._download(name, report), activity, self._progress)
        except TokvizError:
            mains = [self._source.file] if self._source.file else MAIN_FILES
            self._offline = not self._answered and any(isinstance(self._cached(main), str) for main in mains)
            if not self._offline:
                raise
            return None

    def _inside(self, name: str) -> str:
        return f"{self._source.folder}/{name}".lstrip("/")

    def _cached(self, name: str) -> object:
        """A path, None if nothing is known, or the client's mark for a file that does not exist."""
        from huggingface_hub import try_to_load_from_cache

        return try_to_load_from_cache(self._source.repository, self._inside(name), revision=self._source.revision)

    def _download(self, name: str, report: Report) -> Path | None:
        from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

        repository, revision, inside = self._source.repository, self._source.revision, self._inside(name)
        constants.DOWNLOAD_CHUNK_SIZE = 1 << 18  # With the client's 10 MB, most tokenizers would come in one step.
        try:
            if not self._answered:
                # One quick question first: a download retries for minutes before it calls a server unreachable.
                get_hf_file_metadata(
                    hf_hub_url(repository, inside, revision=revision), timeout=constants.HF_HUB_ETAG_TIMEOUT
                )
                self._answered = True
            path = Path(hf_hub_download(repository, inside, revision=revision, tqdm_class=_bar(name, report)))
            with contextlib.suppress(TokvizError):
                write_file(_sum_path(path), hashlib.sha256(path.read_bytes()).hexdigest().encode())
            return path
        except TokvizError:
            raise
        except Exception as error:  # The client's HTTP library, and so its errors, differ by version.
            # A mirror may answer a bare 404, without saying whether it is the file or the model that it lacks.
            if _status(error) != 404 or isinstance(
                error, errors.RepositoryNotFoundError | errors.RevisionNotFoundError
            ):
                raise self._explain(error) from error
            self._answered = True
            self._bare_404 = None if isinstance(error, errors.RemoteEntryNotFoundError) else error
            return None

    def _explain(self, error: Exception) -> TokvizError:
        from huggingface_hub import constants, errors

        cause = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__ else error
        status = _status(error)
        source = self._source
        details = {"name": source.repository, "address": source.address, "revision": source.revision}
        if isinstance(cause, errors.GatedRepoError):
            message = _("{name} is gated. Accept its terms at {address}, then set HF_TOKEN or run: hf auth login")
        elif isinstance(cause, errors.RevisionNotFoundError):
            message = _('{name} has no branch, tag or commit called "{revision}". Check the address.')
        elif isinstance(cause, errors.RepositoryNotFoundError | errors.HFValidationError) or status in (401, 404):
            message = _(
                "{name} was not found, either as a path or on the Hub. Check the spelling; for a private model, "
                "set HF_TOKEN."
            )
        elif isinstance(cause, OSError) and cause.errno and cause.filename:
            message = _("Could not keep {name} in the Hub's cache: {reason}. Free some space, or set HF_HOME.")
            details["reason"] = str(cause.strerror)
        else:
            if constants.HF_HUB_OFFLINE:
                reason = _("HF_HUB_OFFLINE is set")
            elif status:
                reason = _("the server answered {status}").format(status=status)
            else:
                reason = _("the server could not be reached")
            message = _(
                "Could not download {name} ({reason}). Check the connection and try again, set HF_ENDPOINT to a "
                "mirror, or fetch its tokenizer files from {address} some other way and open their folder."
            )
            return DownloadError(message.format(reason=reason, **details), source.address)
        return TokvizError(message.format(**details))


def is_cached(source: HubSource) -> bool:
    from huggingface_hub import try_to_load_from_cache

    names = (f"{source.folder}/{name}".lstrip("/") for name in ([source.file] if source.file else MAIN_FILES))
    try:
        return any(
            isinstance(try_to_load_from_cache(source.repository, name, revision=source.revision), str) for name in names
        )
    except (OSError, ValueError):  # Loading will say what is wrong.
        return False


def _sum_path(path: Path) -> Path:
    """Where we note a downloaded file's SHA-256. The client keeps none on Windows, or from some mirrors."""
    return cache_dir() / "hub-sums-1" / hashlib.sha256(bytes(path)).hexdigest()


def _is_damaged(path: Path) -> bool:
    """By our note, or else by the name that the file links to: its SHA-256, or its SHA-1, as git's or plain."""
    check_size(path.stat().st_size, path.name)
    expected = path.readlink().name if path.is_symlink() else ""
    with contextlib.suppress(OSError):
        expected = _sum_path(path).read_text(encoding="latin-1")
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", expected):
        return False
    data = path.read_bytes()
    if len(expected) == 64:
        return hashlib.sha256(data).hexdigest() != expected
    return all(hashlib.sha1(head + data).hexdigest() != expected for head in (b"blob %d\0" % len(data), b""))


def _status(error: BaseException | None) -> int | None:
    if error is None:
        return None
    return getattr(getattr(error, "response", None), "status_code", None) or _status(error.__cause__)


def _bar(name: str, report: Report) -> Any:
    """The client tells of its progress only to a progress bar."""

    class Bar:
        def __init__(self, total: int | None = None, initial: int = 0, **_looks: object) -> None:
            self.total, self.n = total or 0, initial

        def __enter__(self) -> "Bar":
            self.update(0)
            return self

        def __exit__(self, *_error: object) -> None:
            return None

        def __getattr__(self, _name: str) -> Callable[..., None]:
            return lambda *_arguments, **_options: None

        def update(self, count: float = 1) -> None:
            self.n += int(count)
            check_size(max(self.n, self.total), name)
            report(self.n, self.total)

    return Bar
