"""A row for each token."""

from collections.abc import Iterator
from functools import cache

from tokviz.core.tokenization import Tokenization
from tokviz.export.tables import Column, table_bytes

TOKEN_KEYS = ("id", "text", "stored", "start", "end")


def token_rows(result: Tokenization, tokens: range) -> Iterator[tuple[int, str, str, int, int]]:
    @cache
    def described(token_id: int) -> tuple[int, str, str]:
        entry = result.tokenizer.vocabulary[token_id]
        return token_id, entry.text, entry.stored

    return ((*described(result.ids.item(at)), result.starts.item(at), result.ends.item(at)) for at in tokens)


def token_table(kind: str, result: Tokenization, tokens: range) -> bytes:
    return table_bytes(kind, [Column(key, key) for key in TOKEN_KEYS], token_rows(result, tokens))
