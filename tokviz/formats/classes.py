"""What each tokenizer class of transformers does with a model's files, as a table. No class's code is ever run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

from tokviz.formats.languages import MBART

#: The one class of transformers that takes a file as it is. The others rebuild it by rules of their own.
PLAIN_CLASS = "PreTrainedTokenizerFast"
#: Stands for the text, among the tokens that a class puts around it.
TEXT = "$A"


class Scheme(Enum):
    """How a class cuts text when it has a bare vocabulary and no tokenizer.json."""

    PLAIN = auto()  # As the file says.
    OTHER = auto()  # By rules that are not known here.
    WORDPIECE = auto()
    GPT2 = auto()
    QWEN2 = auto()
    CLIP = auto()
    GPT1 = auto()
    UNIGRAM = auto()  # SentencePiece, by the model's own rules,
    BPE = auto()  # and likewise.
    LLAMA = auto()  # SentencePiece BPE, with no normalizing, and a space in front as the config says.
    GEMMA = auto()  # The same, but never with a space in front.
    RANKS = auto()
    RESIDUES = auto()  # Entries are matched wherever they occur, and white space is dropped.
    LETTERS = auto()  # Each character is a token, and a space is the word delimiter.


@dataclass(frozen=True)
class ClassRules:
    scheme: Scheme
    defaults: Mapping[str, Any] = field(default_factory=dict)  # What both versions assume where the config is silent.
    known: bool = True  # False if the class's code might change what even a tokenizer.json gives.

    # What `add_special` adds. Each word is a key of the config, or else a token's own text.
    around: str = ""
    around_in_4: bool = False  # transformers 4, like 5, puts `around` in place of what a tokenizer.json adds.
    # With no `around`, add_bos_token and add_eos_token decide. These are the ones that transformers 4 heeds, with
    # their defaults, and the values that transformers 5 forces on a tokenizer.json.
    switches_in_4: Mapping[str, bool] = field(default_factory=dict)
    switches_in_5: Mapping[str, bool] | None = None
    mask_strips_in_4: bool = False  # The mask token swallows the space before it.

    # A SentencePiece model's IDs become: `first`, then its pieces less the first `skipped`, then `last`.
    first: tuple[str, ...] = ()
    skipped: int = 0
    last: tuple[str, ...] = ()
    numbered_by_vocab: bool = False  # They are looked up in vocab.json instead.
    misread_by_5: bool = False  # Only transformers 4 renumbers them as the model needs.
    keeps_space: bool = False  # A space before an added token that is marked as normalized stays, as a token.


def _tokens(**texts: str) -> dict[str, Any]:
    return {f"{role}_token": text for role, text in texts.items()}


_END = "<|endoftext|>"
_BERT_TOKENS = _tokens(unk="[UNK]", sep="[SEP]", pad="[PAD]", cls="[CLS]", mask="[MASK]")
_GPT2_TOKENS = _tokens(bos=_END, eos=_END, unk=_END)
_LLAMA_TOKENS = _tokens(bos="<s>", eos="</s>", unk="<unk>")
_FAIRSEQ_TOKENS = _LLAMA_TOKENS | _tokens(sep="</s>", pad="<pad>", cls="<s>")
_ROBERTA_TOKENS = _FAIRSEQ_TOKENS | _tokens(mask="<mask>")
_T5_TOKENS = _tokens(eos="</s>", unk="<unk>", pad="<pad>")
_CLS_SEP, _BOS_EOS = "cls_token $A sep_token", "bos_token $A eos_token"
_BOS_ON, _BOTH_OFF = {"add_bos_token": True, "add_eos_token": False}, {"add_bos_token": False, "add_eos_token": False}
_MBART = tuple(MBART.split())
_INFILL_TOKENS = _tokens(prefix="▁<PRE>", middle="▁<MID>", suffix="▁<SUF>", eot="▁<EOT>")

_LLAMA = ClassRules(Scheme.LLAMA, _LLAMA_TOKENS, switches_in_4=_BOS_ON)
_FAIRSEQ = ClassRules(
    Scheme.UNIGRAM, _ROBERTA_TOKENS, around=_BOS_EOS, first=("<s>", "<pad>", "</s>", "<unk>"), skipped=3
)
_TRANSLATOR = replace(_FAIRSEQ, around="src_lang $A eos_token", around_in_4=True)

# Each key lists classes by their names without `Tokenizer` or `TokenizerFast`.
_TABLE = {
    "PreTrained TokenizersBackend Bloom": ClassRules(Scheme.PLAIN),
    "Bert ConvBert DistilBert DPRContextEncoder DPRQuestionEncoder DPRReader Electra LayoutLM Lxmert MobileBert "
    "SqueezeBert": ClassRules(Scheme.WORDPIECE, _BERT_TOKENS | {"do_lower_case": True}, around=_CLS_SEP),
    "MPNet": ClassRules(
        Scheme.WORDPIECE,
        _ROBERTA_TOKENS | {"unk_token": "[UNK]", "do_lower_case": True},
        around=_CLS_SEP,
        mask_strips_in_4=True,
    ),
    "GPT2 CodeGen": ClassRules(Scheme.GPT2, _GPT2_TOKENS),
    "GPTNeoX": ClassRules(Scheme.GPT2, _GPT2_TOKENS, switches_in_4=_BOTH_OFF, switches_in_5=_BOTH_OFF),
    "Roberta Bart LED Longformer Mvp": ClassRules(Scheme.GPT2, _ROBERTA_TOKENS, around=_CLS_SEP, mask_strips_in_4=True),
    "Deberta": ClassRules(
        Scheme.GPT2, _BERT_TOKENS | _tokens(bos="[CLS]", eos="[SEP]"), around=_CLS_SEP, mask_strips_in_4=True
    ),
    "Whisper": ClassRules(
        Scheme.GPT2, _GPT2_TOKENS, around="<|startoftranscript|> language task predict_timestamps $A eos_token"
    ),
    "Qwen2": ClassRules(Scheme.QWEN2, _tokens(eos=_END, unk=_END, pad=_END)),
    "CLIP": ClassRules(Scheme.CLIP, _tokens(bos="<|startoftext|>", eos=_END, unk=_END, pad=_END), around=_BOS_EOS),
    "OpenAIGPT": ClassRules(Scheme.GPT1, _tokens(unk="<unk>")),
    "Llama": _LLAMA,
    "CodeLlama": replace(
        _LLAMA, defaults=_LLAMA_TOKENS | _INFILL_TOKENS | {"legacy": False}, switches_in_5={"add_bos_token": True}
    ),
    "Gemma": ClassRules(
        Scheme.GEMMA, _tokens(bos="<bos>", eos="<eos>", unk="<unk>", pad="<pad>"), switches_in_4=_BOS_ON
    ),
    "T5 MT5": ClassRules(Scheme.UNIGRAM, _T5_TOKENS | {"extra_ids": 100}, around="$A eos_token"),
    "DebertaV2": ClassRules(
        Scheme.UNIGRAM,
        _BERT_TOKENS | _tokens(bos="[CLS]", eos="[SEP]") | {"do_lower_case": False},
        around=_CLS_SEP,
        keeps_space=True,
    ),
    "XLMRoberta": replace(_FAIRSEQ, last=("<mask>",)),
    "Camembert": replace(
        _FAIRSEQ, first=("<s>NOTUSED", "<pad>", "</s>NOTUSED", "<unk>", "<unk>NOTUSED"), skipped=1, last=("<mask>",)
    ),
    "XGLM": replace(
        _FAIRSEQ,
        defaults=_FAIRSEQ_TOKENS,
        around="eos_token $A",
        last=tuple(f"<madeupword{n}>" for n in range(7)),
        misread_by_5=True,
    ),
    "MBart": replace(
        _TRANSLATOR,
        defaults=_ROBERTA_TOKENS | {"src_lang": "en_XX"},
        around="$A eos_token src_lang",
        last=(*_MBART[:25], "<mask>"),
    ),
    "MBart50": replace(
        _TRANSLATOR, defaults=_ROBERTA_TOKENS | {"src_lang": "en_XX"}, last=(*_MBART, "<mask>"), keeps_space=True
    ),
    "Nllb": replace(
        _TRANSLATOR, scheme=Scheme.BPE, defaults=_ROBERTA_TOKENS | {"src_lang": "eng_Latn"}, keeps_space=True
    ),
    "M2M100": ClassRules(
        Scheme.BPE,
        _T5_TOKENS | _tokens(bos="<s>", sep="</s>") | {"src_lang": "en"},
        around="__src_lang__ $A eos_token",
        numbered_by_vocab=True,
    ),
    "Marian": ClassRules(Scheme.UNIGRAM, _T5_TOKENS, around="$A eos_token", numbered_by_vocab=True),
    "Esm": ClassRules(
        Scheme.RESIDUES,
        _tokens(eos="<eos>", unk="<unk>", pad="<pad>", cls="<cls>", mask="<mask>"),
        around="cls_token $A eos_token",
    ),
    "Wav2Vec2CTC": ClassRules(Scheme.LETTERS, _LLAMA_TOKENS | _tokens(pad="<pad>", word_delimiter="|"), around=TEXT),
    "QWen": ClassRules(Scheme.RANKS),
    "Cohere": ClassRules(
        Scheme.OTHER, _tokens(bos="<BOS_TOKEN>", eos="<|END_OF_TURN_TOKEN|>", unk="<UNK>"), switches_in_4=_BOS_ON
    ),
    # transformers 4 runs the tokenizer.json of these as it stands, or lacks the class.
    "Albert Barthez BigBird Blenderbot Esmc FNet Funnel Herbert Nougat Parakeet Pegasus Qwen3_5 Reformer RemBert "
    "XLNet": ClassRules(Scheme.OTHER),
}
CLASSES = {name: rules for names, rules in _TABLE.items() for name in names.split()}

# The class for a model_type in config.json, where no class is named and the two names differ.
_MODEL_TYPES = {
    "Bert": "bark blip bros chinese_clip ernie git megatron-bert vilt visual_bert",
    "CLIP": "clipseg groupvit owlv2 owlvit xclip",
    "DPRQuestionEncoder": "dpr",
    "Gemma": "gemma2 gemma3 gemma3_text gemma3n recurrent_gemma",
    "GPT2": "gpt_bigcode gpt_neo gptj granite opt phi starcoder2",
    "GPTNeoX": "falcon_mamba mamba mamba2 mpt olmo olmo2 olmoe rwkv stablelm",
    "Llama": "jamba llava llava_next ministral mistral mixtral phi3 phimoe",
    "Qwen2": "qwen2_5_vl qwen2_moe qwen2_vl qwen3 qwen3_moe qwen3_next qwen3_vl",
    "Roberta": "clap data2vec-text ibert roberta-prelayernorm",
    "T5": "longt5 musicgen switch_transformers umt5",
    "Wav2Vec2CTC": "data2vec-audio hubert wav2vec2 wav2vec2-bert wav2vec2-conformer",
    "XLMRoberta": "xlm-roberta-xl xmod",
}
# For these model types transformers 5 takes a tokenizer.json as it stands, whatever class the config names.
_PLAIN_IN_5 = """
aria ernie4_5 ernie4_5_moe flex_olmo fuyu gpt_bigcode granite granitemoe granitemoehybrid jamba llava llava_next
minimax_m2 ministral ministral3 mistral mistral3 mixtral modernbert nemotron olmo2 olmo3 persimmon phi3 phimoe
pix2struct pixtral smolvlm stablelm umt5 vipllava xlm-roberta-xl
"""


def class_name(config: dict[str, Any]) -> str:
    """`LlamaTokenizerFast` gives `Llama`, as does the model type `llama`. It is empty if neither is known."""
    if (name := config.get("tokenizer_class")) and isinstance(name, str):
        return name.removesuffix("Fast").removesuffix("Tokenizer")
    kind = str(config.get("model_type"))
    plain = kind.replace("-", "").replace("_", "")
    return next((name for name in CLASSES if name.lower() == plain or kind in _MODEL_TYPES.get(name, "").split()), "")


def class_rules(config: dict[str, Any]) -> ClassRules:
    if name := class_name(config):
        return CLASSES.get(name) or ClassRules(Scheme.OTHER, known=False)
    return ClassRules(Scheme.OTHER if config.get("model_type") else Scheme.PLAIN)


def rebuilt_by_5(config: dict[str, Any]) -> bool:
    """Whether transformers 5 takes only the vocabulary from a tokenizer.json, and the rules from its class."""
    kind = config.get("model_type")
    if kind in _PLAIN_IN_5.split() or (kind == "llama" and not config.get("tokenizer_class")):
        return False
    return class_name(config) in CLASSES and class_rules(config).scheme is not Scheme.PLAIN
