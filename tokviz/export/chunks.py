"""A text's chunks as files."""

import os
from collections.abc import Sequence
from pathlib import Path

from tokviz.analysis.prompt.split import Chunk
from tokviz.core.errors import TokvizError
from tokviz.i18n import _
from tokviz.system.paths import check_writable, write_folder


def check_chunk_folder(folder: Path) -> None:
    """Chunks of an earlier run would pass for more of this one, and any other file is the user's."""
    try:
        is_taken = os.path.lexists(folder) and any(folder.iterdir())
    except OSError:
        is_taken = True
    if is_taken:
        raise TokvizError(_("{path} exists already. Name a new folder, or an empty one.").format(path=folder))
    check_writable(folder)


def write_chunks(folder: Path, text: str, chunks: Sequence[Chunk]) -> None:
    """001.txt and so on, in UTF-8, with names that sort in the order of the text."""
    check_chunk_folder(folder)
    digits = max(3, len(str(len(chunks))))
    files = {
        f"{number:0{digits}}.txt": text[chunk.start : chunk.end].encode(errors="replace")
        for number, chunk in enumerate(chunks, 1)
    }
    write_folder(folder, files)
