"""OpenAI's encodings as data, and where their files may lie. It imports no engine."""

import hashlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tokviz.formats.patterns import CL100K_PATTERN, O200K_PATTERN, R50K_PATTERN
from tokviz.system import paths

_OFFICIAL_ADDRESS = "https://openaipublic.blob.core.windows.net"
#: Where downloads go. Tests point it at a server of their own.
BASE_ADDRESS = _OFFICIAL_ADDRESS


@dataclass(frozen=True)
class RankFile:
    name: str
    sha256: str
    ranks: int
    hub_copy: tuple[str, str] | None = None  # The makers' repository, and a JSON file with the same ranks.

    @property
    def address(self) -> str:
        return f"{BASE_ADDRESS}/encodings/{self.name}"

    @property
    def cache_path(self) -> Path:
        return paths.cache_dir() / "openai" / self.name

    def tiktoken_paths(self) -> list[Path]:
        """Where tiktoken would have left these ranks. For gpt2 it keeps them as a JSON vocabulary."""
        addresses = [f"{_OFFICIAL_ADDRESS}/encodings/{self.name}"]
        if self.hub_copy == _GPT2_COPY:
            addresses.append(f"{_OFFICIAL_ADDRESS}/gpt-2/encodings/main/encoder.json")
        folder = os.environ.get("TIKTOKEN_CACHE_DIR", os.environ.get("DATA_GYM_CACHE_DIR"))
        if folder == "":  # tiktoken's way to switch its cache off.
            return []
        cache = Path(folder) if folder else Path(tempfile.gettempdir(), "data-gym-cache")
        return [cache / hashlib.sha1(address.encode(), usedforsecurity=False).hexdigest() for address in addresses]


@dataclass(frozen=True)
class Encoding:
    file: RankFile
    pattern: str
    special_ids: dict[str, int]  # Where two share an ID, it decodes to the first.

    @property
    def size(self) -> int:
        return self.file.ranks + len(set(self.special_ids.values()))


_GPT2_COPY = ("openai-community/gpt2", "vocab.json")
R50K = RankFile(
    "r50k_base.tiktoken",
    "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930",
    50256,
    _GPT2_COPY,
)
P50K = RankFile(
    "p50k_base.tiktoken",
    "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069",
    50280,
    _GPT2_COPY,
)
CL100K = RankFile("cl100k_base.tiktoken", "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7", 100256)
O200K = RankFile(
    "o200k_base.tiktoken",
    "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
    199998,
    ("openai/gpt-oss-20b", "tokenizer.json"),
)
RANK_FILES = (O200K, CL100K, P50K, R50K)


def _special(**ids: int) -> dict[str, int]:
    return {f"<|{name}|>": token_id for name, token_id in ids.items()}


def _harmony_ids() -> dict[str, int]:
    named = {"startoftext": 199998, "return": 200002, "constrain": 200003, "channel": 200005}
    named |= {"start": 200006, "end": 200007, "message": 200008, "call": 200012}
    spare = sorted(set(range(200000, 201088)) - set(named.values()))
    return _O200K_IDS | _special(**named, **{f"reserved_{token_id}": token_id for token_id in spare})


_GPT2_IDS = _special(endoftext=50256)
_O200K_IDS = _special(endoftext=199999, endofprompt=200018)
ENCODINGS = {
    "o200k_base": Encoding(O200K, O200K_PATTERN, _O200K_IDS),
    "o200k_harmony": Encoding(O200K, O200K_PATTERN, _harmony_ids()),
    "cl100k_base": Encoding(
        CL100K,
        CL100K_PATTERN,
        _special(endoftext=100257, fim_prefix=100258, fim_middle=100259, fim_suffix=100260, endofprompt=100276),
    ),
    "p50k_base": Encoding(P50K, R50K_PATTERN, _GPT2_IDS),
    "p50k_edit": Encoding(
        P50K, R50K_PATTERN, _GPT2_IDS | _special(fim_prefix=50281, fim_middle=50282, fim_suffix=50283)
    ),
    "r50k_base": Encoding(R50K, R50K_PATTERN, _GPT2_IDS),
    "gpt2": Encoding(R50K, R50K_PATTERN, _GPT2_IDS),
}
