"""The least that counts a text: bare.py o200k_base|TOKENIZER_JSON TEXT."""

import sys
from collections.abc import Callable, Sized


def loader(file: str) -> Callable[[], Callable[[str], Sized]]:
    """The library is imported now, and the vocabulary is loaded by the call."""
    if file == "o200k_base":
        import tiktoken

        return lambda: tiktoken.get_encoding(file).encode
    import tokenizers

    return lambda: tokenizers.Tokenizer.from_file(file).compile().encode


if __name__ == "__main__":
    print(len(loader(sys.argv[1])()(sys.argv[2])))
