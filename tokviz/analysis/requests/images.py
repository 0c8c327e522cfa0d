"""What an image costs, by each maker's published formula. The figures come from the catalog."""

import base64
import io
import math
import re
from bisect import bisect_right
from collections.abc import Mapping
from typing import NamedTuple

from tokviz.analysis.requests.conversation import Image, Json
from tokviz.core.errors import TokvizError
from tokviz.i18n import _


class Size(NamedTuple):
    width: int
    height: int


#: What the user says of images that the request does not hold, by their address. The key "" is for all others.
Sizes = Mapping[str, Size]


def parse_size(text: str) -> Size:
    if found := re.fullmatch(r"\s*([1-9]\d{0,4})\s*[xX×*,，\s]\s*([1-9]\d{0,4})\s*", text):
        return Size(int(found[1]), int(found[2]))
    raise TokvizError(_("Write the width and the height in pixels, as in 1024x768."))


def inline_size(image: Image) -> Size | None:
    if not image.data:
        return None
    import imagesize

    try:
        content = base64.b64decode(image.data.replace("-", "+").replace("_", "/") + "==")
    except ValueError:
        return None
    width, height = imagesize.get(io.BytesIO(content))  # Given a string, it would fetch or open it.
    return Size(int(width), int(height)) if min(width, height) >= 1 else None


def image_tokens(image: Image, rule: Json, sizes: Sizes) -> int | None:
    """None if the model has no `rule`, or if the rule needs a size that is not known."""
    fixed: dict[str, int] = rule.get("fixed", {})
    if image.detail in fixed or "auto" in fixed:
        return fixed.get(image.detail) or fixed["auto"]
    size = inline_size(image) or sizes.get(image.address) or sizes.get("")
    if size is None or not rule:
        return None
    match rule["formula"]:
        case "tiles":
            return int(fixed["low"] + rule["tile"] * _tiles(size))
        case "patches":
            longest, most = rule["limits"].get(image.detail) or rule["limits"]["auto"]
            return math.ceil(round(_patches(size, longest, most) * float(rule["factor"]), 6))
        case "squares":
            return _squares(size, *rule["limits"])
        case _crops:
            return int(rule["tile"] * _crop_count(size))


def _cover(size: Size, side: int) -> int:
    return math.ceil(size.width / side) * math.ceil(size.height / side)


def _shrunk(size: Size, numerator: float, denominator: float) -> Size:
    """Never enlarged."""
    scaled = (max(1, math.floor(round(side * numerator / denominator, 6))) for side in size)
    return size if numerator >= denominator else Size(*scaled)


def _tiles(size: Size) -> int:
    """OpenAI's older models. 2048×4096 becomes 1024×2048 and then 768×1536, which 6 tiles cover."""
    size = _shrunk(size, 2048, max(size))
    return _cover(_shrunk(size, 768, min(size)), 512)


def _patches(size: Size, longest: int, most: int) -> int:
    """OpenAI's newer models. With at most 2,500 patches, 2048×2048 becomes 1600×1600, which is 50 × 50 of them."""
    size = _shrunk(size, longest, max(size))
    if _cover(size, 32) <= most:
        return _cover(size, 32)
    scale = math.sqrt(most / (size.width * size.height))  # From pixels to patches.
    to_whole_patches = min(max(1, math.floor(round(side * scale, 6))) / side for side in size)
    return _cover(_shrunk(size, 32 * to_whole_patches, 1), 32)


def _squares(size: Size, longest: int, most: int) -> int:
    """Claude takes the largest copy that is within both limits, and a token for each square of 28 pixels."""
    long, short = max(size), min(size)

    def cost(side: int) -> int:
        return _cover(Size(side, max(1, round(side * short / long))), 28)

    return cost(bisect_right(range(1, min(long, longest) + 1), most, key=cost))


def _crop_count(size: Size) -> int:
    """Gemini 2 cuts 960×540 into crops of 360, which is two thirds of the short side: 3 × 2 of them."""
    return 1 if max(size) <= 384 else _cover(size, max(min(size) * 2 // 3, 256))
