"""OpenAI's encodings: find each rank file in a cache, download it, or take it from the user."""

import contextlib
import gzip
import hashlib
import io
import os
import zlib
from collections.abc import Callable
from pathlib import Path

from tokviz.core.alphabet import from_stored
from tokviz.core.counter import About
from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.core.tokenizer import Tokenizer
from tokviz.formats.json_file import parse_json
from tokviz.formats.ranks.file import parse_ranks, write_ranks
from tokviz.formats.ranks.openai_table import ENCODINGS, P50K, R50K, RANK_FILES, RankFile
from tokviz.i18n import _
from tokviz.sources.download import DownloadError, TransferFailed, fetch
from tokviz.system.paths import write_file
from tokviz.system.text_file import read_bytes

_LIMIT = 64 << 20  # The largest source, gpt-oss's tokenizer.json, has some 28 MB.


def load(about: About, progress: Progress) -> Tokenizer:
    """Open the encoding that `about.source` names."""
    from tokviz.formats.ranks.engine import RankTokenizer

    encoding = ENCODINGS[about.source]
    file = encoding.file
    if (data := _from_our_cache(file)) is None:
        data = _obtain(file, progress)
        with contextlib.suppress(TokvizError):  # A full or read-only cache only means fetching it again.
            write_file(file.cache_path, data)
    progress.report(_("Opening {name}").format(name=about.name))
    ranks = parse_ranks(data, file.name)
    progress.check()
    return RankTokenizer(about, ranks, encoding.pattern, encoding.special_ids)


def store(name: str, progress: Progress) -> None:
    """Put an encoding's file in our cache. Unlike `load`, it fails if the cache cannot be written."""
    file = ENCODINGS[name].file
    if _from_our_cache(file) is None:
        write_file(file.cache_path, _obtain(file, progress))


def import_file(path: Path) -> list[str]:
    """Store a rank file, its .gz or a JSON vocabulary. Returns the catalog names that it made ready."""
    ranks = _read_ranks(_unpack(read_bytes(path, _LIMIT), path.name), path.name)
    rebuilt = {file: data for file in RANK_FILES if (data := _rebuild(file, ranks))}
    if not rebuilt:
        message = _("{name} is none of OpenAI's vocabularies, or it is incomplete. Import one of these: {files}.")
        raise TokvizError(message.format(name=path.name, files=", ".join(file.name for file in RANK_FILES)))
    for file, data in rebuilt.items():
        write_file(file.cache_path, data)
    return [name for name, encoding in ENCODINGS.items() if encoding.file in rebuilt]


def _from_our_cache(file: RankFile) -> bytes | None:
    with contextlib.suppress(OSError, TokvizError):
        data = read_bytes(file.cache_path, _LIMIT)
        if _is_intact(file, data):
            return data
        file.cache_path.replace(file.cache_path.with_suffix(".damaged"))
    return None


def _obtain(file: RankFile, progress: Progress) -> bytes:
    for path in file.tiktoken_paths():  # That cache is not ours, so a damaged file stays as it is.
        with contextlib.suppress(TokvizError):
            if data := _verified(file, read_bytes(path, _LIMIT)):
                return data
    sources: dict[str, Callable[[RankFile, str, Progress], bytes]] = {"OpenAI": _from_openai}
    if file.hub_copy:
        sources["Hugging Face"] = _from_hub
    failures = []
    for host, source in sources.items():
        activity = _("Downloading {name} from {host}").format(name=file.name, host=host)
        try:
            if data := _verified(file, source(file, activity, progress)):
                return data
            failures.append(f"{host}: " + _("the file that came has the wrong SHA-256"))
        except TransferFailed as failure:
            failures.append(f"{host}: {failure}")
    message = _(
        "Could not download {name} ({reasons}). Check the connection and try again, or fetch {address} "
        'some other way and give it to "Import a file…" or to: tokviz download --from FILE'
    )
    raise DownloadError(message.format(name=file.name, reasons="; ".join(failures), address=file.address), file.address)


def _from_openai(file: RankFile, activity: str, progress: Progress) -> bytes:
    return fetch(file.address, activity, _LIMIT, progress)


def _from_hub(file: RankFile, activity: str, progress: Progress) -> bytes:
    """The Hub's client gives the address, but its own download can be neither watched nor cancelled."""
    from huggingface_hub import constants, hf_hub_url, try_to_load_from_cache

    assert file.hub_copy
    with contextlib.suppress(OSError, TokvizError):
        cached = try_to_load_from_cache(*file.hub_copy)
        if isinstance(cached, str) and (data := _verified(file, read_bytes(Path(cached), _LIMIT))):
            return data
    if constants.HF_HUB_OFFLINE:
        raise TransferFailed(_("HF_HUB_OFFLINE is set"))
    headers = {"Authorization": f"Bearer {token}"} if (token := os.environ.get("HF_TOKEN")) else None
    return fetch(hf_hub_url(*file.hub_copy), activity, _LIMIT, progress, headers)


def _is_intact(file: RankFile, data: bytes) -> bool:
    return hashlib.sha256(data).hexdigest() == file.sha256


def _verified(file: RankFile, data: bytes) -> bytes | None:
    """The exact file, if `data` is that file or holds its ranks in another form."""
    if _is_intact(file, data):
        return data
    try:
        return _rebuild(file, _read_ranks(data, file.name))
    except TokvizError:
        return None


def _rebuild(file: RankFile, ranks: dict[bytes, int]) -> bytes | None:
    if file is P50K:  # It is r50k_base, a gap for the end token, and runs of 2 to 25 spaces.
        wanted = {piece: rank for piece, rank in ranks.items() if rank < R50K.ranks}
        wanted |= {b" " * length: R50K.ranks - 1 + length for length in range(2, 26)}
    else:  # A JSON vocabulary may list special tokens after the ranks.
        wanted = {piece: rank for piece, rank in ranks.items() if rank < file.ranks}
    if len(wanted) != file.ranks:
        return None
    data = write_ranks(wanted)
    return data if _is_intact(file, data) else None


def _read_ranks(data: bytes, name: str) -> dict[bytes, int]:
    """From a rank file, a vocab.json or a tokenizer.json."""
    if b"{" not in data[:64]:  # Base64 has no braces.
        return parse_ranks(data, name)
    vocabulary = parse_json(data, name)
    if isinstance(model := vocabulary.get("model"), dict) and isinstance(model.get("vocab"), dict):
        vocabulary = model["vocab"]
    return {
        piece: rank for stored, rank in vocabulary.items() if isinstance(rank, int) and (piece := from_stored(stored))
    }


def _unpack(data: bytes, name: str) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        with gzip.open(io.BytesIO(data)) as archive:
            return archive.read(_LIMIT)  # What is cut off here cannot be a known vocabulary.
    except (OSError, EOFError, zlib.error) as error:
        message = _("{name} is a damaged or incomplete gzip file. Get a fresh copy of the file.")
        raise TokvizError(message.format(name=name)) from error
