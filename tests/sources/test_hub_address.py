import pytest

from tokviz.sources.hub_address import HubSource, parse


@pytest.mark.parametrize(
    ("source", "parts"),
    [
        ("org/model@v2", ("org/model", "v2")),
        ("org/model@refs/pr/7", ("org/model", "refs/pr/7")),
        ("hf://org/model", ("org/model",)),
        ("hf://models/org/model/", ("org/model",)),
        ("hf://org/model/text", ("org/model", "main", "text")),
        ("hf://org/model/tokenizer.json", ("org/model", "main", "", "tokenizer.json")),
        ("hf://org/model@refs/pr/7/text/vocab.txt", ("org/model", "refs/pr/7", "text", "vocab.txt")),
        ("hf://org/model@refs%2Fpr%2F7", ("org/model", "refs/pr/7")),
        ("hf://org/model/tree/v2", ("org/model", "v2")),
        ("hf://t5-small", ("t5-small",)),
        ("https://huggingface.co/org/model/tree/refs%2Fpr%2F7", ("org/model", "refs/pr/7")),
        ("https://huggingface.co/org/model/blob/refs/pr/7/ranks", ("org/model", "refs/pr/7", "", "ranks")),
        ("https://huggingface.co/org/model/discussions/7/files#d2h", ("org/model", "refs/pr/7")),
        ("https://huggingface.co/org/model/commit/abc123", ("org/model", "abc123")),
        ("https://huggingface.co/org/model?library=transformers", ("org/model",)),
        ("huggingface.co/bert-base-uncased", ("bert-base-uncased",)),
        ("https://hf-mirror.com/bert-base-chinese/tree/main", ("bert-base-chinese",)),
        ("https://huggingface.co/gpt2", ("gpt2",)),
    ],
)
def test_an_address_and_the_source_that_is_kept_for_it(source, parts):
    assert parse(source) == HubSource(*parts) == parse(parse(source).source)


@pytest.mark.parametrize(
    "name",
    [
        "albert-xxlarge-v2",
        "bert-large-uncased-whole-word-masking",
        "distilbert-base-uncased-finetuned-sst-2-english",
        "distilgpt2",
        "distilroberta-base",
        "gpt2-xl",
        "roberta-base",
        "t5-11b",
        "xlm-roberta-large",
        "xlnet-base-cased",
    ],
)
def test_the_first_models_need_no_owner(name):
    assert parse(name) == HubSource(name)


@pytest.mark.parametrize(
    "source",
    [
        *(
            "a/b/c",
            "../a",
            "/a",
            "a/tokenizer.json",
            "模型/a",
            "https://example.invalid/a/b",
            "gpt2-as",
            "bert-base.zip",
        ),
        *("hf://datasets/org/set", "https://huggingface.co/docs/hub", "huggingface.co/org", "hf://a/b@..%2F..%2Fx"),
    ],
)
def test_a_path_or_another_page_is_no_model(source):
    assert parse(source) is None
