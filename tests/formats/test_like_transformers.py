"""Models' folders against transformers 5.27, which only tests ever run."""

import shutil

import pytest

import tokviz
from tests.formats.generated_folders import KINDS, write_folder
from tests.formats.tokenizer_files import ids
from tests.support import assert_spans_are_ordered, hub_file
from tokviz.formats.config import special_token_variables

pytestmark = pytest.mark.engine
SEEDS = range(16)
# Texts with no space in a place where the versions differ.
PLAIN_TEXTS = ["", "The Software, hello", "Café 12 中 COVID-19"]


@pytest.fixture(scope="module")
def reference():
    reason = "transformers needs tokenizers 0.23; packaging/dev.py test runs it with that"
    transformers = pytest.importorskip("transformers", reason=reason)
    return lambda folder: transformers.AutoTokenizer.from_pretrained(folder, local_files_only=True)


@pytest.mark.parametrize("kind", KINDS)
def test_generated_folders_give_its_ids_unless_they_say_otherwise(kind, reference, tmp_path):
    compared = 0
    for seed in SEEDS:
        texts = write_folder(folder := tmp_path / str(seed), kind, seed)
        tokenizer = tokviz.load(folder)
        disputes = tokenizer.about.disputes
        if tokenizer.about.approximate or not all("some spaces" in dispute for dispute in disputes):
            continue
        if disputes and tokenizer.about.config.get("add_prefix_space") is False:
            continue  # Then they differ on every text.
        theirs, compared = reference(folder), compared + 1
        for text in PLAIN_TEXTS if disputes else texts:
            assert ids(tokenizer, text) == theirs.encode(text), (seed, text)
    assert compared >= 3 or kind == "XGLMTokenizer"  # Version 5 misreads every one of those.


@pytest.mark.parametrize("kind", KINDS)
def test_generated_folders_have_spans_and_replays(kind, tmp_path):
    for seed in SEEDS[:4]:
        texts = write_folder(tmp_path / str(seed), kind, seed)
        tokenizer = tokviz.load(tmp_path / str(seed))
        for text in texts:
            assert_spans_are_ordered(result := tokenizer.tokenize(text, add_special=False))
            tokenizer.decode(result.ids)
            if not kind.startswith(("Marian", "M2M100")):  # Their vocab.json lacks some of the model's pieces.
                assert [i for word in tokenizer.replay(text) for i in word.ids] == result.ids.tolist()


@pytest.mark.parametrize("kind", ["GPT2Tokenizer", "Qwen2Tokenizer", "RobertaTokenizer", "BertTokenizer"])
def test_a_template_gets_the_special_tokens_that_it_gives(kind, reference, tmp_path):
    for seed in SEEDS[:4]:
        write_folder(folder := tmp_path / str(seed), kind, seed)
        variables = special_token_variables(tokviz.load(folder).about.config)
        variables.pop("additional_special_tokens", None)  # Only version 4 gives these.
        assert variables == reference(folder).special_tokens_map


@pytest.mark.parametrize(
    ("repository", "names"),
    [
        ("google-t5/t5-small", "spiece.model tokenizer_config.json"),
        ("facebook/wav2vec2-base-960h", "vocab.json tokenizer_config.json special_tokens_map.json"),
        ("openai/whisper-tiny", "vocab.json merges.txt tokenizer_config.json"),
        ("FacebookAI/roberta-base", "vocab.json merges.txt"),
    ],
)
def test_real_models_without_their_tokenizer_json(repository, names, reference, tmp_path):
    for name in ["config.json", *names.split()]:
        shutil.copyfile(hub_file(repository, name), tmp_path / name)
    tokenizer, theirs = tokviz.load(tmp_path), reference(tmp_path)
    assert not tokenizer.about.approximate
    for text in [*PLAIN_TEXTS, "HELLO  WORLD</s> <|0.00|><extra_id_0>"]:
        assert ids(tokenizer, text) == theirs.encode(text)
