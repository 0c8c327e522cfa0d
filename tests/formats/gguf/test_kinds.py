import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.formats.gguf_files import KINDS, opened, write_gguf
from tests.support import assert_spans_are_ordered, assert_tokens_spell_the_text, hard_text
from tokviz import TokvizError
from tokviz.core.replay.model import Method
from tokviz.core.vocabulary import Kind
from tokviz.formats.gguf.splitting import pre_tokenizers

pytestmark = pytest.mark.engine

# The kind, the text, add_special, parse_special, and what llama.cpp build 9222 makes of them with the same file.
LLAMA_CPP = [
    ("gpt2", "hello world cat", True, True, "<s> hello Ġworld Ġcat"),
    ("gpt2", "<s>你\n\n<think></s>", False, True, "<s> ä½ł ĊĊ <think> </s>"),
    ("gpt2", "<s>你\n\n<think></s>", False, False, "< s > ä½ł ĊĊ <think> < / s >"),
    ("gpt2", "1212\x00", False, True, "12 1 2 Ā"),
    ("llama", "hello  world", True, True, "<s> ▁hello ▁ ▁world"),
    ("llama", "<s>hello<think> 好", False, True, "<s> ▁hello <think> ▁▁ <0xE5> <0xA5> <0xBD>"),
    ("llama", "<s>hello<think> 好", False, False, "▁ <s> hello <think> ▁▁ <0xE5> <0xA5> <0xBD>"),
    ("llama", "a\x00", False, True, "▁ a <0x00>"),
    ("gemma4", "hello world\n\n\n", True, True, "<s> hello ▁world \n\n\n"),
    ("gemma4", "<s> 好<think>", False, True, "<s> ▁ <0xE5> <0xA5> <0xBD> <think>"),
    ("gemma4", "<s> 好<think>", False, False, "< s >▁ <0xE5> <0xA5> <0xBD> <think>"),
    ("gemma4", "a> a", False, True, "a >▁ a"),
    ("bert", "Héllo, worlding 你好", True, True, "[CLS] ▁hello ▁, ▁world ing ▁你 [UNK] [SEP]"),
    ("bert", "[MASK]<think>", False, True, "[MASK] <think>"),
    ("bert", "[MASK]<think>", False, False, "[UNK] ▁m a s k [UNK] <think>"),
    ("bert", "a\x00a", False, True, "▁a a"),
    ("t5", "  hello   ﬁ...", True, True, "▁hello ▁ fi ... <|end|>"),
    ("t5", "<s>好好a<think>", False, True, "<s> ▁ <unk> a <think>"),
    ("t5", "<s>好好a<think>", False, False, "▁ < s > <unk> a <think>"),
    ("t5", "a\x00a", False, True, "▁ a <unk> a"),
]


@pytest.fixture(scope="module")
def tokenizers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gguf")
    return {kind: opened(write_gguf(folder / f"{kind}.gguf", kind)) for kind in KINDS}


@pytest.fixture
def make(tmp_path):
    return lambda kind, **changes: opened(write_gguf(tmp_path / "model.gguf", kind, **changes))


def stored(result):
    return " ".join(token.entry.stored for token in result).replace("\ue000", "")


def covered(result):
    return [result.text[token.start : token.end] for token in result]


@pytest.mark.parametrize(("kind", "text", "add_special", "parse_special", "expected"), LLAMA_CPP)
def test_tokens_are_llama_cpps(tokenizers, kind, text, add_special, parse_special, expected):
    assert stored(tokenizers[kind].tokenize(text, add_special, parse_special)) == expected
    assert not tokenizers[kind].about.approximate


@pytest.mark.parametrize("kind", KINDS)
@given(
    parts=st.lists(hard_text | st.sampled_from(["<dna>", "</dna>", "acgt", "hello"]), max_size=5), parse=st.booleans()
)
def test_spans_are_ordered_and_the_replay_ends_in_the_ids(tokenizers, kind, parts, parse):
    tokenizer, text = tokenizers[kind], "".join(parts)
    result = tokenizer.tokenize(text, False, parse)
    assert_spans_are_ordered(result)
    assert [i for word in tokenizer.replay(text, parse) for i in word.ids] == result.ids.tolist()
    if kind in ("gpt2", "gemma4") and "▁" not in text:
        assert_tokens_spell_the_text(result)
    if kind in ("gpt2", "gemma4", "llama") and "▁" not in text:
        decoded = tokenizer.decode(result.ids)
        if kind == "llama" and not parse and tokenizer.vocabulary.of_kind(Kind.SPECIAL)[result.ids].any():
            # Merging made a special token, and the IDs cannot tell a space after it from one that was put there.
            assert decoded == text.replace("<s> ", "<s>")
        else:
            assert decoded == text


def test_two_texts_can_have_the_same_ids_where_merging_makes_a_special_token(tokenizers):
    llama = tokenizers["llama"]
    merged, parsed = llama.tokenize("a<s> a", False, False), llama.tokenize("a<s>a", False, True)
    assert merged.ids.tolist() == parsed.ids.tolist()
    assert llama.decode(merged.ids) == "a<s>a"


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("llama", "hello<s>world", ["hello", "<s>", "world"]),
        ("bert", "HÉLLO  好 worlding", ["HÉLLO", "好", "world", "ing"]),
        ("t5", "ｈello ﬁ好好", ["ｈello", "", "ﬁ", "好好"]),
        ("hybriddna", "a<dna> acgtacNNNNNNgt </dna>a", ["a", "<dna>", "acgtac", "NNNNNN", "gt", "</dna>", "a"]),
    ],
)
def test_spans_lie_in_the_original_text(tokenizers, kind, text, expected):
    assert [part.strip() for part in covered(tokenizers[kind].tokenize(text, add_special=False))] == expected


@pytest.mark.parametrize("pre", pre_tokenizers())
def test_every_known_pre_tokenizer_is_exact_and_loses_nothing(make, pre):
    tokenizer = make("gpt2", pre=pre) if pre_tokenizers()[pre].byte_level else make("gemma4", model="gpt2", pre=pre)
    assert not tokenizer.about.approximate
    assert_tokens_spell_the_text(tokenizer.tokenize("I'LL say  1234567 你好，\r\n\tমী😀 "))


def test_tiny_aya_groups_digits_from_the_right_and_does_not_cut_before_them(make):
    words = make("gpt2", pre="tiny_aya").words("a  1234567 b", True)
    assert [word.text for word in words] == ["a", " ", " ", "1", "234", "567", " b"]


@pytest.mark.parametrize(("pre", "why"), [("brand-new", "does not know"), ("kimi-k2", "rules of its own")])
def test_another_pre_tokenizer_is_approximate(make, pre, why):
    tokenizer = make("gpt2", pre=pre)
    assert pre in tokenizer.about.approximate
    assert why in tokenizer.about.approximate
    assert stored(tokenizer.tokenize("hello world")) == "hello Ġworld"


@pytest.mark.parametrize("odd", ["", "x", " x", "x ", "  x", "x y z", "#version x"])
def test_an_odd_merge_does_not_disturb_the_others(make, odd):
    assert stored(make("gpt2", merges=["h e", odd, "l l"], pre="qwen2").tokenize("hello")) == "he ll o"


def test_another_kind_can_be_browsed(make):
    tokenizer = make("llama", model="rwkv")
    assert "<think>" in [entry.text for entry in tokenizer.vocabulary]
    for run in (tokenizer.tokenize, tokenizer.count, tokenizer.replay):
        with pytest.raises(TokvizError, match=r"“rwkv”.*browse"):
            run("hello")


def test_the_chat_template_and_its_tokens_are_in_the_config(make):
    config = make(
        "gpt2", others={"tokenizer.chat_template": "{{ bos_token }}你", "llama.context_length": 512}
    ).about.config
    assert config == {
        "chat_template": "{{ bos_token }}你",
        "bos_token": "<s>",
        "eos_token": "<|end|>",
        "model_max_length": 512,
    }


def test_named_templates_are_read(make):
    templates = {"tokenizer.chat_template": "plain", "tokenizer.chat_template.tool_use": "tools"}
    config = make("gpt2", others=templates | {"tokenizer.chat_templates": ["tool_use"]}).about.config
    assert config["chat_template"] == {"default": "plain", "tool_use": "tools"}


def test_a_template_gets_the_default_tokens_where_the_file_names_none(make):
    config = make("llama", others={"tokenizer.chat_template": "{{ bos_token }}"}).about.config
    assert (config["bos_token"], config["eos_token"]) == ("<s>", "<|end|>")


def test_the_file_overrules_the_table_on_bos(make):
    assert stored(make("gpt2", add_bos_token=False, add_eos_token=True).tokenize("hello")) == "hello <|end|>"


def test_phi_3_swallows_white_space_after_special_tokens(make):
    assert stored(make("llama", others={"general.name": "Phi3"}).tokenize("<|end|>\n hello")) == "<s> <|end|> ▁hello"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<dna> acgtacGT\n</dna>hello", "<dna> ACGTAC GTAAAA </dna> hello"),
        ("<dna>ACGNACGGGGGG", "<dna> <oov> GGGGGG"),
        ("<dna></dna>ACG", "<dna> </dna> A C G"),
    ],
)
def test_dna(tokenizers, text, expected):
    assert stored(tokenizers["hybriddna"].tokenize(text)) == expected


def test_the_replay_of_dna_shows_k_mers(tokenizers):
    words = tokenizers["hybriddna"].replay("hello<dna>ACGTACgg</dna>")
    assert words[0].steps
    groups = [(word.initial, word.steps, word.start, word.end) for word in words if word.method is Method.KMER]
    assert groups == [([b"ACGTAC"], [], 10, 16), ([b"gg"], [], 16, 18)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("character", " a\n你\0\u0301")
def test_a_long_run(tokenizers, kind, character):
    tokenizer, text = tokenizers[kind], "e" + character * 20_000
    result = tokenizer.tokenize(text, add_special=False)
    assert_spans_are_ordered(result)
    assert not len(result.dropped)
    if kind not in ("bert", "t5"):
        assert tokenizer.decode(result.ids) == text
