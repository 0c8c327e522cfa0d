import copy
import dataclasses

import pytest

from tokviz.analysis.requests.renderers.template import sandbox


@pytest.fixture
def with_template(load):
    def with_template(source, base="deepseek-v4", format="", **config):
        tokenizer = copy.copy(load(base))
        config = tokenizer.about.config | config | {"chat_template": source}
        tokenizer.about = dataclasses.replace(tokenizer.about, config=config, format=format)
        tokenizer.leading_ids = [0]
        return tokenizer

    return with_template


@pytest.fixture
def in_this_process(monkeypatch):
    """Hundreds of child processes would be slow; the other tests use a real one."""
    monkeypatch.setattr(sandbox, "_limit_this_process", lambda: None)
    monkeypatch.setattr(sandbox, "run_in_child", lambda work, progress: work(progress))
