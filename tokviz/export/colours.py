"""The colours of the window and of what it exports. Text has a contrast of at least 4.5:1 on every background here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str
    raised: str
    border: str
    text: str
    muted: str
    accent: str
    accent_soft: str
    on_accent: str
    danger: str
    danger_soft: str
    warning: str
    warning_soft: str
    # Tints of the Okabe-Ito colours, ordered so that neighbours differ in lightness and on the blue-yellow axis.
    tokens: tuple[str, ...]


LIGHT = Colours(
    window="#f3f4f7",
    surface="#ffffff",
    raised="#e9ebf0",
    border="#d5d9e0",
    text="#1b1f27",
    muted="#555e6d",
    accent="#1f5fc4",
    accent_soft="#e0ebfc",
    on_accent="#ffffff",
    danger="#b3261e",
    danger_soft="#fdeae8",
    warning="#7a5200",
    warning_soft="#fff4d6",
    tokens=("#bfe0fa", "#ffd9a0", "#b5ead3", "#f0c6e0", "#faf2a6"),
)
DARK = Colours(
    window="#16181d",
    surface="#1f2229",
    raised="#2c3039",
    border="#3a3f4b",
    text="#eceef2",
    muted="#a9b1bf",
    accent="#82b4ff",
    accent_soft="#233653",
    on_accent="#10141b",
    danger="#ff9c94",
    danger_soft="#45231f",
    warning="#f2c96b",
    warning_soft="#3b3116",
    tokens=("#1f4d78", "#74480f", "#155b47", "#6b3559", "#57561c"),
)
