"""A row of the benchmark's table, and the ways in which a figure is held against its target."""

import math
from typing import NamedTuple

FRAME = 1000 / 60
ABOUT = 1.25  # "About" a limit is up to a quarter over it.


class Row(NamedTuple):
    what: str
    ours: str
    peer: str
    ratio: str
    target: str
    verdict: str


class NotMeasured(Exception):
    """Its message says why."""


def _figure(value: float, unit: str = "ms") -> str:
    return f"{value:,.{2 if value < 1 else 1 if value < 30 else 0}f} {unit}"


def verdict_of(passes: bool) -> str:
    return "pass" if passes else "**miss**"


def faster(what: str, ours: float, peer_name: str, peer: float, times: float | None) -> Row:
    target, verdict = (f"≥ {times:g}×", verdict_of(peer >= times * ours)) if times else ("none", "")
    return Row(what, _figure(ours), f"{peer_name}: {_figure(peer)}", f"{peer / ours:.1f}× as fast", target, verdict)


def within(
    what: str, ours: float, peer_name: str, peer: float, times: float, plus_frame: bool = False, unit: str = "ms"
) -> Row:
    if math.isnan(ours):
        raise NotMeasured("this system does not tell it")
    target = f"≤ {times:g}× + a frame" if plus_frame else f"≤ {times:g}×"
    verdict = verdict_of(ours <= times * peer + (FRAME if plus_frame else 0))
    return Row(what, _figure(ours, unit), f"{peer_name}: {_figure(peer, unit)}", f"{ours / peer:.2f}×", target, verdict)


def untargeted(what: str, ours: float, peer_name: str, peer: float) -> Row:
    return within(what, ours, peer_name, peer, math.inf)._replace(target="none", verdict="")


def only(what: str, ours: float) -> Row:
    return Row(what, _figure(ours), "", "", "none", "")


def at_most(what: str, ours: float, limit: float, unit: str = "ms") -> Row:
    if math.isnan(ours):
        raise NotMeasured("this system does not tell it")
    return Row(what, _figure(ours, unit), "", "", f"≤ {limit:.0f} {unit}", verdict_of(ours <= limit))
