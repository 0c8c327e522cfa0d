import io
import random
from functools import cache

import pytest
import sentencepiece
from hypothesis import given
from sentencepiece import sentencepiece_model_pb2

from tests.formats.generated_folders import trained as trained_on_the_licence
from tests.support import REPOSITORY, WORDS, assert_spans_are_ordered, hard_text, hub_file, trimmed_span
from tokviz import TokvizError
from tokviz.core.counter import About
from tokviz.core.vocabulary import Kind
from tokviz.formats.sentencepiece import SentencePieceTokenizer

LLAMA_LIKE = {"byte_fallback": True, "normalization_rule_name": "identity", "remove_extra_whitespaces": False}
RECIPES = {
    "bpe": {"model_type": "bpe"},
    "llama": {"model_type": "bpe", **LLAMA_LIKE},
    "symbols": {"model_type": "bpe", "user_defined_symbols": ["<think>", "▁▁", "->"], **LLAMA_LIKE},
    "suffix": {"model_type": "bpe", "treat_whitespace_as_suffix": True},
    "unigram": {"model_type": "unigram", "user_defined_symbols": ["<think>"]},
    "unigram-bytes": {"model_type": "unigram", **LLAMA_LIKE},
    "char": {"model_type": "char"},
    "word": {"model_type": "word"},
}


@cache
def trained(recipe):
    if recipe == "t5":
        return hub_file("google-t5/t5-small", "spiece.model").read_bytes()
    lines = (REPOSITORY / "LICENSE").read_text(encoding="utf-8").splitlines() + [" ".join(WORDS[::2])] * 3
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        vocab_size=600,
        hard_vocab_limit=False,
        minloglevel=2,
        num_threads=1,
        **RECIPES[recipe],
    )
    return model.getvalue()


def opened(recipe, **config):
    return SentencePieceTokenizer(About(recipe, recipe, config=config), trained(recipe))


@cache
def with_reference(recipe):
    return opened(recipe), sentencepiece.SentencePieceProcessor(model_proto=trained(recipe))


def stored(tokenizer, text, **options):
    return [token.entry.stored for token in tokenizer.tokenize(text, **options)]


@pytest.mark.parametrize("recipe", [*RECIPES, "t5"])
@given(text=hard_text)
def test_ids_are_the_librarys_and_the_replay_ends_in_them(recipe, text):
    tokenizer, reference = with_reference(recipe)
    assert tokenizer.tokenize(text, parse_special=False).ids.tolist() == reference.encode(text)
    for parse_special in (False, True):
        result = tokenizer.tokenize(text, parse_special=parse_special)
        assert_spans_are_ordered(result)
        assert [i for word in tokenizer.replay(text, parse_special) for i in word.ids] == result.ids.tolist()


@pytest.mark.parametrize("recipe", [*RECIPES, "t5"])
def test_spans_agree_with_the_librarys(recipe):
    tokenizer, reference = with_reference(recipe)
    if not hasattr(reference, "encode_as_offset_mapping"):
        pytest.skip("this version of sentencepiece gives no offsets")
    generator, compared, wrong = random.Random(1), 0, []
    for _round in range(100):
        text = " ".join(generator.choices([*WORDS, "the", "Software", "and"], k=8))
        offsets = reference.encode(text, return_type="offset_mapping")["offsets"]
        for token, span in zip(tokenizer.tokenize(text), offsets, strict=True):
            if expected := trimmed_span(text, *span):
                compared += 1
                if trimmed_span(text, token.start, token.end) != expected:
                    wrong.append((text, token, expected))
    assert len(wrong) < 0.02 * compared, wrong[:3]


def test_entries_have_their_types_scores_and_bytes():
    tokenizer, reference = with_reference("symbols")
    entries = {entry.stored: entry for entry in tokenizer.vocabulary}
    kinds = [entries[piece].kind for piece in ("<unk>", "</s>", "<think>", "<0xE4>", "▁the")]
    assert kinds == [Kind.UNKNOWN, Kind.SPECIAL, Kind.ADDED, Kind.BYTE, Kind.NORMAL]
    assert [entries[piece].bytes for piece in ("<0xE4>", "▁the", "▁▁")] == [b"\xe4", b" the", b"  "]
    assert entries["▁the"].score == reference.get_score(entries["▁the"].id) < 0
    assert (tokenizer.about.algorithm, tokenizer.proto) == ("BPE", trained("symbols"))


def test_a_bare_model_adds_nothing_and_parses_control_tokens():
    tokenizer = opened("llama")
    assert stored(tokenizer, "the</s>the") == ["▁the", "</s>", "▁the"]
    assert "</s>" not in stored(tokenizer, "the</s>the", parse_special=False)


@given(text=hard_text)
def test_decoding_restores_the_text(text):
    tokenizer, _reference = with_reference("llama")
    assert tokenizer.decode(tokenizer.tokenize(text).ids) == text.replace("▁", " ")


def test_a_config_adds_tokens():
    size = len(opened("llama").vocabulary)
    end = {"content": "<|end|>", "special": True, "rstrip": True}
    added = {str(size + 1): end, str(size): {"content": "zork", "normalized": False}}
    tokenizer = opened("llama", tokenizer_class="LlamaTokenizer", add_eos_token=True, added_tokens_decoder=added)
    assert stored(tokenizer, "zork<|end|>  the") == ["<s>", "zork", "<|end|>", "▁the", "</s>"]
    assert stored(tokenizer, "zork<|end|>", add_special=False, parse_special=False)[:2] == ["zork", "▁"]
    assert not tokenizer.about.approximate


def test_a_config_decides_where_a_space_is_put_in_front():
    assert stored(opened("llama", legacy=False), "the</s>t</s> the") == ["▁the", "</s>", "t", "</s>", "▁the"]
    assert stored(opened("llama", add_prefix_space=False), "t the") == ["t", "▁the"]


def test_t5s_class_gives_its_sentinels_and_end_token():
    assert opened("t5", tokenizer_class="T5Tokenizer").tokenize("Hello <extra_id_0>").ids.tolist() == [8774, 32099, 1]


def test_a_class_with_code_of_its_own_is_approximate():
    assert "ChatGLMTokenizer" in opened("bpe", tokenizer_class="ChatGLMTokenizer").about.approximate
    assert "chatglm" in opened("bpe", model_type="chatglm").about.approximate


def test_a_class_made_for_another_kind_of_model_is_approximate():
    assert "XLMRobertaTokenizer" in opened("bpe", tokenizer_class="XLMRobertaTokenizer").about.approximate


def test_xlm_rs_model_gives_the_ids_of_its_tokenizer_json(load):
    name = "FacebookAI/xlm-roberta-base"
    about = About(name, name, config={"model_type": "xlm-roberta"})
    tokenizer = SentencePieceTokenizer(about, hub_file(name, "sentencepiece.bpe.model").read_bytes())
    text = "Hello 世界, a <mask> of 🦿</s>"
    assert tokenizer.tokenize(text).ids.tolist() == load(name).tokenize(text).ids.tolist()
    assert tokenizer.vocabulary.stored == load(name).vocabulary.stored
    assert not tokenizer.about.approximate


def test_a_denormalizer_applies_on_decode(tmp_path):
    (tmp_path / "rules.tsv").write_text("61\t41\n", encoding="utf-8")
    proto = trained_on_the_licence(vocab_size=200, denormalization_rule_tsv=str(tmp_path / "rules.tsv"))
    reference = sentencepiece.SentencePieceProcessor(model_proto=proto)
    ids = reference.encode("a warranty")
    assert SentencePieceTokenizer(About("a", "a"), proto).decode(ids) == reference.decode(ids) == "A wArrAnty"


@pytest.mark.parametrize("seed", range(5))
def test_a_replay_passes_through_unused_pieces(seed):
    model = sentencepiece_model_pb2.ModelProto.FromString(trained("llama"))
    for piece in random.Random(seed).sample([piece for piece in model.pieces if piece.type == 1], 100):
        piece.type = 5
    tokenizer = SentencePieceTokenizer(About("a", "a"), model.SerializeToString())
    words = tokenizer.replay(text := (REPOSITORY / "LICENSE").read_text(encoding="utf-8"))
    reference = sentencepiece.SentencePieceProcessor(model_proto=model.SerializeToString())
    assert [token_id for word in words for token_id in word.ids] == reference.encode(text)
    for word in words:
        shown = tokenizer.model.merges.symbols_after(word, len(word.steps))
        assert tokenizer.model.merges.fallback.spell(shown, tokenizer.vocabulary.id_of) == word.ids


def test_a_model_cut_short_anywhere_is_refused():
    proto = trained("llama")
    for length in range(0, len(proto) - 40, 7):
        with pytest.raises(TokvizError, match="damaged or incomplete"):
            SentencePieceTokenizer(About("cut", "cut"), proto[:length])
