"""JSON as Rust's serde_json writes it, which both DeepSeek's and OpenAI's renderers use."""

import json
import math
from decimal import Decimal


def rust_json(value: object, comma: str = ", ", colon: str = ": ", python_floats: bool = False) -> str:
    """It differs from Python's in numbers alone: floats beyond 64 bits and, unless `python_floats` are asked for,
    1e-7 for 1e-07 and 0.00001 for 1e-05."""
    if isinstance(value, dict):
        pairs = (rust_json(key) + colon + rust_json(item, comma, colon, python_floats) for key, item in value.items())
        return "{" + comma.join(pairs) + "}"
    if isinstance(value, list):
        return "[" + comma.join(rust_json(item, comma, colon, python_floats) for item in value) + "]"
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        value = float(Decimal(value))
    if isinstance(value, float) and math.isfinite(value) and not python_floats:
        text = repr(value)
        return f"{Decimal(text):f}" if text.endswith("e-05") else text.replace("e-0", "e-")
    return json.dumps(value, ensure_ascii=False)
