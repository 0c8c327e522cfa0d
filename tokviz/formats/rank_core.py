"""The calls into tiktoken. It holds the GIL for 0.2 s as it builds `o200k_base`, so the window runs this in a child."""

import numpy as np
import tiktoken

from tokviz.core.offsets import Ints


class RankCore:
    def __init__(self, ranks: dict[bytes, int], pattern: str, special_ids: dict[str, int]) -> None:
        """It empties `ranks`: tiktoken makes its own copy, and would keep this one only to be pickled."""
        self._engine = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens=special_ids)
        ranks.clear()

    def encode(self, text: str, parse_special: bool) -> Ints | None:
        """None where tiktoken's regex overflows its stack, as 0.14's does on a million spaces, at times as a panic."""
        allowed = self._engine.special_tokens_set if parse_special else set()
        try:
            return self._engine.encode_to_numpy(text, allowed_special=allowed, disallowed_special=()).astype(np.int32)
        except (KeyboardInterrupt, SystemExit, MemoryError):
            raise
        except BaseException:
            return None

    def encode_words(self, words: list[str]) -> list[list[int]]:
        return [self._engine._encode_single_piece(word) for word in words]
