import json
from pathlib import Path

import pytest


def rows(run, *arguments):
    return json.loads(run("compare", *arguments, "--json").stdout)["rows"]


def test_a_request_is_rendered_and_priced_for_each_model(run):
    Path("r.txt").write_text("{'input': 'Hi'}", encoding="utf-8")
    plan = "--request", "--reply", "9000", "--calls", "1000", "--cached", "50%", "r.txt"
    new, old = rows(run, "-t", "gpt-4o", "-t", "gpt-4", *plan)
    assert (new["tokens"], new["fits"], old["fits"]) == (8, True, False)
    # GPT-4o is $2.50 a million, $1.25 if cached, and $10 for the reply. GPT-4 is $30 and $60, with no cache.
    assert new["price"] == pytest.approx((4 * 2.5 + 4 * 1.25 + 9000 * 10) / 1000)
    assert old["price"] == pytest.approx((8 * 30 + 9000 * 60) / 1000)
    assert run("compare", "-t", "gpt-4o", *plan).stdout.splitlines()[1].endswith("≈ $90.02")


def test_an_unknown_price_stays_unknown(run):
    (row,) = rows(run, "-t", "gpt2", "--text", "Hi", "--calls", "5")
    assert row["price"] is None


@pytest.mark.parametrize("arguments", [("--cached", "80"), ("--cached", "nan"), ("--calls", "0"), ("--reply", "-1")])
def test_wrong_usage(run, arguments):
    assert arguments[0] in run("compare", "--text", "Hi", *arguments, status=2).stderr
