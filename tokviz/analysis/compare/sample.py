"""The parallel sample: one short text in a dozen languages."""

import json

from tokviz.i18n import N_, _
from tokviz.system.paths import resource

_LANGUAGES = {
    "en": N_("English"),
    "zh": N_("Chinese"),
    "as": N_("Assamese"),
    "hi": N_("Hindi"),
    "ar": N_("Arabic"),
    "ja": N_("Japanese"),
    "ko": N_("Korean"),
    "th": N_("Thai"),
    "ru": N_("Russian"),
    "es": N_("Spanish"),
    "de": N_("German"),
    "sw": N_("Swahili"),
}


def parallel_sample() -> dict[str, str]:
    """The texts by the name of their language, English first."""
    texts = json.loads(resource("samples", "parallel.json").read_bytes())["texts"]
    return {_(name): texts[code] for code, name in _LANGUAGES.items()}
