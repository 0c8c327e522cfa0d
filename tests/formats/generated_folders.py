"""Models' folders made at random from a seed: formats × config options × added-token flags."""

import io
import random
from functools import cache

import sentencepiece

from tests.formats.tokenizer_files import BYTE_LEVEL, write
from tests.support import REPOSITORY
from tokviz.core.alphabet import BYTE_ALPHABET
from tokviz.formats.classes import class_rules
from tokviz.formats.config import ROLES
from tokviz.formats.hf.parts import split_into_bytes, surround
from tokviz.formats.patterns import QWEN_PATTERN
from tokviz.formats.ranks.file import write_ranks

FLAGS = ("lstrip", "rstrip", "single_word", "normalized", "special")
NEW_TOKENS = ["<|im_end|>", "<tool>", "covid", "Zork", "ing", "the", "中文", "two words"]
WORDS = ["the", "The", "sing", "Software", "hello", "HELLO", "COVID-19", "zork", "Café", "12", ",", "中", "MKTAY", "x_"]
WORDS += ["<s>", "</s>", "<mask>", "[MASK]", "<|endoftext|>", "<unk>", "<extra_id_1>", "de_DE", "ｃｏｖｉｄ", "<sym>"]
LETTERS = "abcdefghijklmnopqrstuvwxyz"
MERGES = [("t", "h"), ("th", "e"), ("Ġ", "the"), ("i", "n"), ("in", "g"), ("Ġ", "s"), ("1", "2"), ("Ġ", "Ġ")]
ROBERTA = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
BERT = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WHISPER = ["endoftext", "startoftranscript", "en", "zh", "de", "translate", "transcribe", "notimestamps"]
YES_NO = (True, False)
ENDS = {"add_bos_token": YES_NO, "add_eos_token": YES_NO}
PREFIX = {"add_prefix_space": YES_NO}


def numbered(entries):
    return {entry: index for index, entry in enumerate(entries)}


def json_file(model, specials, ends=((), ()), **parts):
    vocab = model["vocab"]
    flags = dict.fromkeys(FLAGS, False) | {"special": True}
    processor = surround(*([(text, vocab[text]) for text in side] for side in ends))
    added = [{"id": vocab[text], "content": text, **flags} for text in specials]
    return {
        "tokenizer.json": {
            "version": "1.0",
            "added_tokens": added,
            "post_processor": processor,
            **parts,
            "model": model,
        }
    }


def merge_files(vocab, merges):
    return {
        "vocab.json": vocab,
        "merges.txt": "".join(f"{a} {b}\n" for a, b in [("#version:", "0.2"), *merges]).encode(),
    }


def byte_level(specials, ends=((), ()), qwen=False):
    def make(draw, as_json):
        vocab = numbered([*BYTE_ALPHABET, *map("".join, MERGES), *specials])
        if not as_json:
            return merge_files(vocab, MERGES)
        parts = {"pre_tokenizer": BYTE_LEVEL | {"add_prefix_space": draw.random() < 0.2}, "decoder": BYTE_LEVEL}
        if qwen:
            parts |= {"normalizer": {"type": "NFC"}, "pre_tokenizer": split_into_bytes(QWEN_PATTERN)}
        around = ends if draw.random() < 0.8 else (specials[:1], [])
        return json_file({"type": "BPE", "vocab": vocab, "merges": MERGES}, specials, around, **parts)

    return make


def word_ends(alphabet, specials):
    merges = [("t", "h"), ("th", "e</w>"), ("i", "n"), ("in", "g</w>")]
    vocab = numbered([*alphabet, *(f"{each}</w>" for each in alphabet), *map("".join, merges), *specials])
    return lambda _draw, _as_json: merge_files(vocab, merges)


def wordpiece(specials, ends):
    def make(draw, as_json):
        entries = [
            *specials,
            *LETTERS,
            *(f"##{c}" for c in LETTERS),
            "the",
            "The",
            "##ing",
            "café",
            "中",
            "中文",
            "-",
            ",",
        ]
        if not as_json:
            return {"vocab.txt": "\n".join([*entries, *draw.choice([[], [], ["the"]]), ""]).encode()}
        model = {"type": "WordPiece", "vocab": numbered(entries), "unk_token": "[UNK]"}
        model |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
        normalizer = {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True, "strip_accents": None}
        normalizer["lowercase"] = draw.choice(YES_NO)
        return json_file(model, specials, ends, normalizer=normalizer, pre_tokenizer={"type": "BertPreTokenizer"})

    return make


@cache
def trained(**options):
    model = io.BytesIO()
    lines = (REPOSITORY / "LICENSE").read_text(encoding="utf-8").splitlines()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        hard_vocab_limit=False,
        minloglevel=2,
        num_threads=1,
        **options,
    )
    return model.getvalue()


def spm(name, **options):
    return lambda _draw, _as_json: {name: trained(**{"vocab_size": 450} | options)}


def spm_with_vocab(names, specials, **options):
    def make(draw, _as_json):
        engine = sentencepiece.SentencePieceProcessor(model_proto=(model := trained(vocab_size=300, **options)))
        pieces = [engine.id_to_piece(index) for index in range(3, engine.vocab_size())]
        return dict.fromkeys(names, model) | {
            "vocab.json": numbered([*specials, *draw.sample(pieces, len(pieces) - 9)])
        }

    return make


def llama(draw, as_json):
    if not as_json:
        options = draw.choice([{}, {}, {"add_dummy_prefix": False}, {"user_defined_symbols": "<sym>"}])
        return spm("tokenizer.model", **LLAMA_LIKE | options)(draw, as_json)
    merges = [("t", "h"), ("th", "e"), ("▁", "the"), ("▁", "s")]
    specials = ["<unk>", "<s>", "</s>"]
    vocab = numbered([*specials, *(f"<0x{byte:02X}>" for byte in range(256)), "▁", *LETTERS, *map("".join, merges)])
    model = {"type": "BPE", "vocab": vocab, "merges": merges, "byte_fallback": True, "unk_token": "<unk>"}
    prepend = [{"type": "Prepend", "prepend": "▁"}, {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]
    old = {"normalizer": {"type": "Sequence", "normalizers": prepend}}
    new = {"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}}
    return json_file(model, specials, (draw.choice([["<s>"], ["<s>"], []]), []), **draw.choice([old, new]))


def fixed(name, content):
    return lambda _draw, _as_json: {name: content}


LLAMA_LIKE = {"model_type": "bpe", "byte_fallback": True, "normalization_rule_name": "identity"}
LLAMA_LIKE["remove_extra_whitespaces"] = False
GEMMA_IDS = {"pad_id": 0, "eos_id": 1, "bos_id": 2, "unk_id": 3, "bos_piece": "<bos>", "eos_piece": "<eos>"}
DEBERTA_IDS = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "pad_piece": "[PAD]", "bos_piece": "[CLS]"}
DEBERTA_IDS |= {"eos_piece": "[SEP]", "unk_piece": "[UNK]"}
FAIRSEQ = spm("sentencepiece.bpe.model")
GPT2 = byte_level(["<|endoftext|>"])
BERT_OPTIONS = {"do_lower_case": YES_NO, "strip_accents": (True, False, None), "tokenize_chinese_chars": YES_NO}
LLAMA_OPTIONS = ENDS | PREFIX | {"legacy": (True, False, False, False)}
RANKS = write_ranks({bytes([byte]): byte for byte in range(256)} | {b"th": 256, b"the": 257, b" the": 258, b"12": 259})
BARE, JSON, BOTH = (False,), (True,), (False, True)

#: For each class: its files, whether they are a tokenizer.json, and the values that its options may take.
KINDS = {
    "PreTrainedTokenizerFast": (GPT2, JSON, ENDS | PREFIX),
    "GPT2Tokenizer": (GPT2, BOTH, ENDS | PREFIX | {"bos_token": ("<s>",)}),
    "GPTNeoXTokenizer": (byte_level(["<|endoftext|>", "<|padding|>"]), JSON, ENDS | PREFIX),
    "Qwen2Tokenizer": (byte_level(["<|endoftext|>"], qwen=True), BOTH, ENDS),
    "RobertaTokenizer": (byte_level(ROBERTA, (["<s>"], ["</s>"])), BOTH, PREFIX | ENDS),
    "BartTokenizerFast": (byte_level(ROBERTA, (["<s>"], ["</s>"])), BOTH, PREFIX),
    "DebertaTokenizer": (byte_level(BERT, (["[CLS]"], ["[SEP]"])), BOTH, PREFIX),
    "WhisperTokenizer": (
        byte_level([f"<|{name}|>" for name in WHISPER]),
        BARE,
        {"language": ("zh", "German"), "task": ("transcribe", "translate"), "predict_timestamps": YES_NO},
    ),
    "CLIPTokenizer": (word_ends(BYTE_ALPHABET, ["<|startoftext|>", "<|endoftext|>"]), BARE, {}),
    "OpenAIGPTTokenizer": (word_ends(LETTERS + "12,", ["<unk>"]), BARE, {}),
    "BertTokenizer": (wordpiece(BERT, (["[CLS]"], ["[SEP]"])), BOTH, BERT_OPTIONS),
    "DistilBertTokenizerFast": (wordpiece(BERT, (["[CLS]"], ["[SEP]"])), BOTH, BERT_OPTIONS),
    "MPNetTokenizer": (wordpiece([*ROBERTA, "[UNK]"], (["<s>"], ["</s>"])), BOTH, BERT_OPTIONS),
    "LlamaTokenizer": (llama, BOTH, LLAMA_OPTIONS | {"bos_token": ("<|begin|>", "</s>")}),
    "CodeLlamaTokenizer": (llama, BOTH, ENDS),
    "GemmaTokenizer": (
        spm("tokenizer.model", **LLAMA_LIKE, **GEMMA_IDS, control_symbols="<mask>", add_dummy_prefix=False),
        BARE,
        ENDS,
    ),
    "T5Tokenizer": (spm("spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1), BARE, {"legacy": YES_NO} | PREFIX),
    "DebertaV2Tokenizer": (spm("spm.model", **DEBERTA_IDS), BARE, {"do_lower_case": YES_NO}),
    "XLMRobertaTokenizer": (FAIRSEQ, BARE, PREFIX),
    "CamembertTokenizer": (FAIRSEQ, BARE, {}),
    "XGLMTokenizer": (FAIRSEQ, BARE, {}),
    "MBartTokenizer": (FAIRSEQ, BARE, {"src_lang": ("de_DE",)}),
    "MBart50Tokenizer": (FAIRSEQ, BARE, {"src_lang": ("sl_SI",)}),
    "NllbTokenizer": (spm("sentencepiece.bpe.model", model_type="bpe"), BARE, {"legacy_behaviour": YES_NO}),
    "MarianTokenizer": (spm_with_vocab(["source.spm", "target.spm"], ["</s>", "<unk>", "<pad>", "中"]), BARE, {}),
    "M2M100Tokenizer": (spm_with_vocab(["sentencepiece.bpe.model"], ROBERTA[:4], model_type="bpe"), BARE, {}),
    "EsmTokenizer": (
        fixed("vocab.txt", "\n".join(["<cls>", "<pad>", "<eos>", "<unk>", *"MKTAYLEH-", "<mask>"]).encode()),
        BARE,
        {},
    ),
    "Wav2Vec2CTCTokenizer": (
        fixed("vocab.json", numbered(["<pad>", "<s>", "</s>", "<unk>", "|", *LETTERS.upper()])),
        BARE,
        {"do_lower_case": YES_NO},
    ),
    "PreTrainedTokenizerFast over ranks": (fixed("tokenizer.model", RANKS), BARE, {}),
}
M2M_CODES = "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en"
# The configs of these list their languages or sentinels.
LISTED = {
    "T5Tokenizer": [f"<extra_id_{number}>" for number in range(100)],
    "NllbTokenizer": ["deu_Latn", "eng_Latn"],
    "M2M100Tokenizer": [f"__{code}__" for code in M2M_CODES.split()],
}


def write_folder(folder, kind, seed):
    """It gives the texts to try."""
    draw = random.Random(f"{kind} {seed}")
    make, forms, options = KINDS[kind]
    files = make(draw, draw.choice(forms))
    config = {"tokenizer_class": kind.split()[0]}
    config |= {key: draw.choice(values) for key, values in options.items() if draw.random() < 0.6}
    listed = LISTED.get(kind, [])
    if kind.startswith(("Roberta", "Bart", "DebertaTok")) and draw.random() < 0.8:
        mask = {"content": "[MASK]" if kind.startswith("Deberta") else "<mask>", "lstrip": draw.choice(YES_NO)}
        config["mask_token"] = mask | {"normalized": False, "__type": "AddedToken"}
    new = draw.sample(NEW_TOKENS, draw.randrange(4))
    first = 260 if kind.endswith("ranks") else 1000  # Most classes pass over these IDs, but not the one for ranks.
    new = [text for text in new if text != "the" or first == 1000]
    ids = {text: first + index for index, text in enumerate(new)}
    match draw.randrange(5):
        case 0 | 1:
            tokens = [(ids[text], text) for text in new]
            tokens += [(t["id"], t["content"]) for t in files.get("tokenizer.json", {}).get("added_tokens", [])]
            config["added_tokens_decoder"] = {
                number: {"content": text} | {flag: draw.random() < 0.35 for flag in FLAGS} for number, text in tokens
            }
            if draw.random() < 0.7:  # A saved config names all of its class's tokens.
                config = {key: value for key, value in class_rules(config).defaults.items() if key in ROLES} | config
        case 2:
            files["added_tokens.json"] = ids
        case 3:
            config["additional_special_tokens"] = new
        case 4 if new:
            token = {"content": new[0]} | {flag: draw.random() < 0.35 for flag in FLAGS[:-1]}
            files["special_tokens_map.json"] = {"sep_token": token}
    if listed:
        config["additional_special_tokens"] = listed + config.get("additional_special_tokens", [])
    write(folder, files | {"tokenizer_config.json": config})
    return [
        "",
        *(
            "".join(draw.choice(["", " ", " ", " "]) + w for w in draw.choices(WORDS + new * 4, k=draw.randint(1, 4)))
            for _ in range(12)
        ),
    ]
