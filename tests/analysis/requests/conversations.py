"""Seeded requests that an API would accept, full of text that trips renderers up."""

import json

from tests.support import EMOJI, MARKS, SPECIAL_TOKENS, WHITE_SPACE, WORDS

PIECES = [*WORDS, *EMOJI, *MARKS, *WHITE_SPACE, *SPECIAL_TOKENS, "</think>", "｜DSML｜", "<｜ref｜>", "user", '"', "\\"]
NUMBERS = [0, -3, 2.0, 1.5, 1e-5, 1.5e-7, 1e16, 1e15, 2**63, 10**22]


def text(random):
    return "".join(random.choices(PIECES, k=random.choice([0, 1, 1, 3, 8])))


def content(random):
    if random.random() < 0.8:
        return text(random)
    return [{"type": "text", "text": text(random)} for _ in range(random.randrange(4))]


def value(random, depth=0):
    makers = [lambda: text(random), lambda: random.choice([*NUMBERS, None, True])]
    if depth < 2:
        makers.append(lambda: [value(random, depth + 1) for _ in range(random.randrange(3))])
        makers.append(lambda: {text(random): value(random, depth + 1) for _ in range(random.randrange(3))})
    return random.choice(makers)()


def schema(random, depth=0, kind=None):
    kinds = ["string", "string", "integer", "number", "boolean", ["integer", "null"], "null"]
    kind = kind or random.choice(kinds + ["object", "array", "oneOf"] * (depth < 3))
    made = {} if kind == "oneOf" else {"type": kind}
    if kind == "object":
        made["properties"] = {name: schema(random, depth + 1) for name in random.sample("zab城", random.randrange(4))}
        made["required"] = [name for name in made["properties"] if random.random() < 0.5]
    elif kind == "array" and random.random() < 0.8:
        made["items"] = schema(random, depth + 1)
    elif kind == "oneOf":
        made["oneOf"] = [schema(random, depth + 1) for _ in range(random.randint(1, 3))]
    elif kind == "string" and random.random() < 0.5:
        made["enum"] = random.sample(WORDS, 2)
    extras = {"description": random.choice(["Same.", text(random)]), "title": "T", "nullable": True}
    extras |= {"default": random.choice(["x", 3, 1.5, None, ["a", {"b": 1}]]), "examples": ["e", 1]}
    return made | {
        key: item for key, item in extras.items() if random.random() < (0.5 if key == "description" else 0.15)
    }


def tools(random):
    made = []
    for name in random.sample(["find", "get_time", "add"], random.randint(1, 3)):
        optional = {"description": text(random), "parameters": schema(random, kind="object")}
        function = {"name": name} | {key: item for key, item in optional.items() if random.random() < 0.85}
        made.append({"type": "function", "function": function})
    return made


def messages(random, with_calls=True):
    made = []
    for _ in range(random.randint(1, 6)):
        role = random.choice(["system", "user", "user", "assistant", "assistant"])
        message = {"role": role, "content": content(random)}
        made.append(message)
        if random.random() < 0.15:
            message["name"] = "ann"
        if role == "assistant" and random.random() < 0.5:
            message["reasoning_content"] = text(random)
        if role == "assistant" and with_calls and random.random() < 0.5:
            ids = [f"c{len(made)}_{number}" for number in range(random.randint(1, 3))]
            message["tool_calls"] = [call(random, each) for each in ids]
            message["content"] = random.choice([None, message["content"]])
            random.shuffle(ids)
            made += [{"role": "tool", "tool_call_id": each, "content": content(random)} for each in ids]
    return made


def call(random, call_id):
    arguments = json.dumps({key: value(random) for key in random.sample("xy键", random.randrange(3))})
    function = {"name": random.choice(["find", "add"]), "arguments": random.choice([arguments] * 6 + ["", "[1]", "{a"])}
    return {"id": call_id, "type": "function", "function": function}


def texts_of(message):
    found = message.get("content")
    return [found] if isinstance(found, str) else [part["text"] for part in found or []]


def check_bookkeeping(count, request):
    result = count.prompt.result
    assert sum(share.total for share in count.shares) == count.total
    assert count.total == len(count.prompt.owners) + count.undisclosed + count.images
    assert [share.owner for share in count.shares if share.owner >= 0] == list(range(len(request["messages"])))
    assert result.starts.tolist() == sorted(result.starts.tolist())
    assert not len(result) or result.ends[-1] == len(result.text)
