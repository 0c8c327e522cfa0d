"""Small tokenizers of each format, to write to disk. Their vocabularies are model-written."""

import io
import json
import zipfile
from functools import cache

import sentencepiece

from tests.support import REPOSITORY
from tokviz.core.alphabet import BYTE_ALPHABET
from tokviz.formats.ranks.file import write_ranks

BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
MERGES = [["h", "e"], ["l", "l"], ["he", "ll"], ["Ġ", "hell"], ["1", "2"], ["Ġ", "1"], ["▁", "hell"]]
VOCAB = {piece: index for index, piece in enumerate([*BYTE_ALPHABET, "▁", *map("".join, MERGES)])}
HELL = VOCAB["hell"]
RANKS = write_ranks({bytes([byte]): byte for byte in range(256)} | {b"12": 256, b"34": 257, b"he": 258})
WORD_LIST = b"[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nhell\n##o\n"


def definition(**parts):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "version": "1.0",
        "added_tokens": [{"id": len(VOCAB), "content": "<s>", "special": True, **flags}],
        "pre_tokenizer": BYTE_LEVEL,
        "decoder": BYTE_LEVEL,
        "model": {"type": "BPE", "vocab": VOCAB, "merges": MERGES},
        **parts,
    }


def as_json(value):
    return json.dumps(value, ensure_ascii=False, indent=1).encode()


TOKENIZER_JSON = as_json(definition())


@cache
def sentencepiece_model():
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter((REPOSITORY / "LICENSE").read_text(encoding="utf-8").splitlines()),
        model_writer=model,
        model_type="bpe",
        vocab_size=400,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        minloglevel=2,
    )
    return model.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else as_json(content))
    return folder


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content if isinstance(content, bytes) else as_json(content), method)
    return data.getvalue()


def ids(tokenizer, text, **options):
    return tokenizer.tokenize(text, **options).ids.tolist()
