"""Chat templates against Jinja2, set up as transformers sets it up. The templates here are model-written."""

import copy
import dataclasses
import json
import sys
from datetime import datetime
from functools import partial
from random import Random

import jinja2.ext
import jinja2.sandbox
import pytest

from tests.analysis.requests import conversations as make
from tests.support import hub_file
from tokviz import TokvizError
from tokviz.analysis.requests import jinja, sandbox, template
from tokviz.analysis.requests.counting import count_chat
from tokviz.analysis.requests.prompt import Owner
from tokviz.core.progress import Progress

TURNS = (
    "{{ bos_token }}{% for m in messages %}<｜User｜>{{ m.role }}\n{{ m.content }}{{ eos_token }}\n{% endfor %}"
    "{% if add_generation_prompt %}<｜User｜>assistant\n{% endif %}"
)
WITH_TOOLS = """{{- bos_token }}
{%- set ns = namespace(last=-1) %}
{%- for m in messages[::-1] %}
    {%- if m.role == 'user' %}{% set ns.last = messages|length - 1 - loop.index0 %}{% break %}{% endif %}
{%- endfor %}
{% if tools is iterable and tools|length > 0 %}
<｜User｜>system {{ strftime_now('%Y') }}
    {% for tool in tools %}
{{ tool|tojson }}
    {% endfor %}
{{ eos_token }}
{% endif %}
{% for m in messages %}
    {% set text = m['content'] %}
    {% if m.role == 'assistant' and '</think>' in text %}
        {% set text = text.split('</think>')[-1].lstrip('\\n') %}
    {% endif %}
<｜User｜>{{ m.role.title() ~ (':' + m.name if m.name is defined else '') }}
    {% if m.reasoning_content and loop.index0 > ns.last %}<think>{{ m.reasoning_content|trim }}</think>{% endif %}
    {% generation %}
{{ text|tojson if m.role == 'tool' else text }}
    {%- endgeneration %}
    {% for call in m.get('tool_calls', []) %}
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments|tojson }}}
    {% endfor %}
{{ eos_token }}
{% endfor %}
{% if add_generation_prompt %}<｜User｜>Assistant
{% endif %}
""".replace("\n", "\r\n")
PYTHON_METHODS = """{# it's a.rsplit( in a comment #}a.index( as text {% raw %}{{ a.index(1) }}{% endraw %}
{% for m in messages if m.content is sequence and not m.role.removeprefix('s').startswith(('ys', 'x')) %}
{{ m['content'].rsplit(' ', 1)[0].partition("}}")[0] + (m.role ~ '.index(').removesuffix('(').zfill(20) }}
{{ m.content|trim }} {{ [1, none, true] }} {{ m.role.index(m.role[-1]) }} {{ tools|tojson(indent=2, sort_keys=true) }}
{% for call in m.tool_calls if call.function.arguments is mapping %}{% for v in call.function.arguments.values() %}
{{ v }} {{ v|string }} {{ v|tojson }} {{ v is number }} {{ v is mapping }} {{ v is iterable }} {{ not v }}
{% endfor %}{% endfor %}
{% endfor %}"""
HELLO = [{"role": "user", "content": "user"}, {"role": "assistant", "content": " 你好 "}]


class Generation(jinja2.ext.Extension):
    tags = frozenset({"generation"})

    def parse(self, parser):
        next(parser.stream)
        return parser.parse_statements(["name:endgeneration"], drop_needle=True)


def reference(source):
    environment = jinja2.sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[Generation, jinja2.ext.loopcontrols]
    )
    environment.filters["tojson"] = partial(json.dumps, ensure_ascii=False)
    environment.globals["strftime_now"] = datetime.now().strftime
    return environment.from_string(source)


def as_transformers_gets_it(request):
    messages = copy.deepcopy(request["messages"])
    for message in messages:
        message["content"] = "\n".join(make.texts_of(message))
        for function in (call["function"] for call in message.get("tool_calls", [])):
            if function["arguments"].endswith("}"):
                function["arguments"] = json.loads(function["arguments"])
    tokens = {"bos_token": "<｜begin▁of▁sentence｜>", "eos_token": "<｜end▁of▁sentence｜>"}
    return {"messages": messages, "tools": request.get("tools"), "add_generation_prompt": True, **tokens}


@pytest.fixture
def with_template(load):
    def with_template(source):
        tokenizer = copy.copy(load("deepseek-v4"))
        tokenizer.about = dataclasses.replace(
            tokenizer.about, config=tokenizer.about.config | {"chat_template": source}
        )
        tokenizer.leading_ids = [0]
        return tokenizer

    return with_template


@pytest.fixture
def in_this_process(monkeypatch):
    """Hundreds of child processes would be slow; the other tests use a real one."""
    monkeypatch.setattr(sandbox, "_limit_this_process", lambda: None)
    monkeypatch.setattr(sandbox, "run_in_child", lambda work, progress: work(progress))


def smollm():
    file = hub_file("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer_config.json")
    return json.loads(file.read_bytes())["chat_template"]


@pytest.mark.parametrize("name", ["turns", "tools", "methods", "smollm"])
def test_generated_conversations_agree_with_jinja2(name, with_template, in_this_process):
    source = {"turns": TURNS, "tools": WITH_TOOLS, "methods": PYTHON_METHODS}.get(name) or smollm()
    tokenizer, expected = with_template(source), reference(source)
    for seed in range(50):
        random = Random(seed)
        request = {"messages": make.messages(random), "tools": make.tools(random) if seed % 2 else None}
        count, text = count_chat(request, tokenizer), expected.render(**as_transformers_gets_it(request))
        assert count.prompt.result.text == text, seed
        assert count.total == tokenizer.count(text, add_special=False)
        if text:
            make.check_bookkeeping(count, request)


def content_by_owner(count):
    found, prompt = {}, count.prompt
    for token, owner, is_content in zip(prompt.result, prompt.owners.tolist(), prompt.is_content, strict=True):
        if is_content:
            found[owner] = found.get(owner, "") + token.entry.text
    return found


def test_each_message_owns_its_turn_and_there_is_one_bos(with_template):
    count = count_chat(HELLO, with_template(TURNS))
    assert count.is_exact
    assert count.prompt.result.ids.tolist().count(0) == 1
    assert content_by_owner(count) == {0: "user", 1: " 你好 "}
    assert count.prompt.is_content.tolist()[:6] == [False, False, False, False, True, False]
    assert [(share.owner, share.framing) for share in count.shares] == [
        (Owner.START, 1),
        (0, 5),
        (1, 6),
        (Owner.REPLY, 4),
    ]


def test_an_empty_message_owns_its_turn_too(with_template, in_this_process):
    messages = [{"role": "user", "content": text} for text in ("", "a", "", None, "b", "")]
    count = count_chat(messages, with_template("<｜User｜>system{{ eos_token }}" + TURNS.replace("bos_token", "''")))
    assert [share.framing for share in count.shares] == [3, 5, 5, 5, 5, 5, 5, 4]


def test_tools_calls_and_cut_content_are_found(with_template, in_this_process):
    tool = {"type": "function", "function": {"name": "find", "description": "Finds."}}
    call = {"id": "1", "function": {"name": "find", "arguments": '{"q":"猫"}'}}
    messages = [
        {"role": "assistant", "content": "why</think>so", "tool_calls": [call]},
        {"role": "user", "content": "ok"},
    ]
    found = content_by_owner(count_chat({"messages": messages, "tools": [tool]}, with_template(WITH_TOOLS)))
    assert found[Owner.TOOLS].strip() == json.dumps(tool)
    assert found[0].startswith("sofind") and '{"q": "猫"}' in found[0]
    assert found[1] == "ok"


def test_content_is_found_where_marks_would_change_the_output(with_template, in_this_process):
    source = "{% for m in messages %}<think>{{ m.content|length }}<think>{{ m.content }}<think>{% endfor %}"
    assert content_by_owner(count_chat(HELLO, with_template(source))) == {0: "user", 1: " 你好 "}


def test_named_templates_and_switches(with_template, in_this_process):
    named = [{"name": "tool_use", "template": "tools"}, {"name": "default", "template": "plain{{ enable_thinking }}"}]
    tokenizer = with_template(named)
    switched = {"messages": HELLO, "chat_template_kwargs": {"enable_thinking": False}}
    assert count_chat(switched, tokenizer).prompt.result.text == "plainFalse"
    count = count_chat({"messages": HELLO, "functions": [{"name": "f"}]}, tokenizer)
    assert count.prompt.result.text == "tools"
    assert "does not show tools" in count.notes[0]
    assert template.template_of(with_template([1, {"name": 2}])) == ""


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "went on too long"),
        ("{% macro a() %}{{ a() }}{% endmacro %}{{ a() }}", "went on too long"),
        ("{% set n = namespace(s='x') %}{% for a in range(31) %}{% set n.s = n.s ~ n.s %}{% endfor %}", "much memory"),
        ("{% for a in range(99999) %}" + "x" * 100 + "{% endfor %}", "much memory"),
        ("{{ raise_exception('Roles must alternate.') }}", "refuses these messages: “Roles must alternate.”"),
        ("\n{% if %}", r"failed: syntax error.*line 2"),
        ("{{ 'a'.index('b') }}", "failed: substring not found"),
    ],
    ids=["loop", "recursion", "doubling", "output", "refusal", "syntax", "method"],
)
def test_a_bad_template_is_stopped_with_a_message(source, message, with_template, capfd):
    if "namespace" in source and sys.platform == "darwin":
        pytest.skip("macOS may not enforce a limit on memory")
    with pytest.raises(TokvizError, match=message):
        count_chat(HELLO, with_template(source))
    assert capfd.readouterr().err == ""


def test_time_is_limited_too(monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 0)
    with pytest.raises(TokvizError, match="went on too long"):
        sandbox.run_template("quick", [{}], Progress())


def test_a_template_reaches_no_file_and_no_python(with_template, in_this_process, tmp_path):
    (tmp_path / "mine.txt").write_text("private", encoding="utf-8")
    with pytest.raises(TokvizError, match="not found"):
        count_chat(HELLO, with_template("{% include " + json.dumps(str(tmp_path / "mine.txt")) + " %}"))
    assert jinja.environment(99).render_str("{{ raise_exception.__globals__ }}{{ python_methods('').__class__ }}") == ""
