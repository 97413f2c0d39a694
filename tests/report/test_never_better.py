"""Over random results: a headline is never better than the worst verdict under it, names who is
harmed in numbers, and counts those it leaves out."""

import random
import re

import pandas as pd
import pytest
from report.built import FOUR_FIFTHS, IMPACT, MAX_ACCURACY, Built
from report.reading import Page, run, text_of

SIGNS = {"✓": 0, "!": 1, "✗": 2}
VERDICTS = {None: 0, "within": 0, "inconclusive": 1, "undefined": 1, "outside": 2}
REQUIREMENTS = [
    "",
    "",
    "require disparate_impact in 0.8..1.25",
    "require disparate_impact in 0.5..2 with confidence",
    "require statistical_parity_difference in -0.1..0.1",
    "require equal_opportunity_difference in -0.3..0.3",
    "require accuracy >= 0.3",
]
METRICS = [
    "",
    "metrics statistical_parity_difference",
    "metrics accuracy, equalized_odds_difference",
]


def tone(page):
    return max((SIGNS[tag[0]] for tag in page.tags if tag[0] in SIGNS), default=0)


def random_audit(draw):
    rows = []
    scale = draw.choice([0.05, 0.5, 0.9])
    for team in ["ash", "birch", "cedar"][: draw.choice([2, 3])] + [None] * draw.choice([0, 1]):
        rates = [scale * draw.choice([1, 1, 0.9, 0.5]) for _ in range(2)]
        for _ in range(draw.choice([40, 400, 2000]) if team else 25):
            outcomes = [int(draw.random() < rate) for rate in (*rates, 0.5)]
            rows.append((team, draw.choice(["north", "south"]), draw.choice("123"), *outcomes))
    table = pd.DataFrame(rows, columns=["team", "site", "wave", "first", "second", "good"])
    dataset = 'protected team privileged "ash" protected site label good favorable 1'
    clauses = ["audit protect team prediction first favorable 1"]
    clauses += draw.choice([[], ["prediction second favorable 1"], ["over wave"]])
    clauses += [draw.choice(METRICS), draw.choice(REQUIREMENTS)]
    return run(table, dataset, " ".join(clauses)), int(table["team"].isna().sum())


@pytest.mark.parametrize("seed", range(40))
def test_random_audits(seed):
    results, unknown = random_audit(random.Random(seed))
    page = Page.of(results)
    tables = ("measures", "requirements", "groups", "periods")
    judged = [record for table in tables for record in results[table] if record["attribute"]]
    assert tone(page) >= max(VERDICTS[record["verdict"]] for record in judged)
    shown = [text_of(tag) for tag in page.root.xpath("//td//span[contains(@class, 'tag')]")]
    assert tone(page) >= max(
        SIGNS.get(tag[0], 0) for tag in shown if "side" in tag or "within" in tag
    )
    assert (results["passed"] is False) == ("not met" in page.tags[0])
    if outside := [record for record in judged if record["verdict"] == "outside"]:
        harmed = {
            name for record in outside for name in record.get("harmed", [record.get("group")])
        }
        assert any(f"“{name}”" in page.verdict for name in harmed)
        assert re.search(r"\d\.\d", page.verdict)
        assert re.search("below four fifths|outside the", page.verdict)
    assert f"leaves out {unknown or 'none'} of the" in page.verdict


def random_value(draw):
    value, width = draw.choice([0.5, 0.78, 0.85, 1.0]), draw.choice([0.01, 0.1])
    low, high = value - width, value + width
    return value, low, high, "outside" if high < 0.8 else "within" if low > 0.8 else "inconclusive"


@pytest.mark.parametrize("seed", range(60))
def test_random_experiments(seed):
    draw = random.Random(seed)
    gated, rounds = draw.random() < 0.7, draw.choice([1, 1, 3])
    built = Built(
        requirements=[FOUR_FIFTHS] * gated,
        select=MAX_ACCURACY if gated else None,
        rounds=rounds,
        side_effects=["age"],
    )
    worst, outcomes = 0, []
    for repeat in range(rounds):
        chosen = draw.choice([None, "A", "B", "nothing"]) if gated else "nothing"
        outcomes += [False] * (gated and chosen == "nothing")
        for mitigation in (None, "A", "B"):
            selected = mitigation == chosen
            built.variant(mitigation, repeat, selected=selected, qualifies=selected)
            own, other = random_value(draw), random_value(draw)
            built.measure("accuracy", 0.8).measure(IMPACT, *own[:3], verdict=own[3])
            built.measure(IMPACT, *other[:3], verdict=other[3], attribute="age")
            built.rates(own[0] / 2 - 1e-15, 0.5)
            if gated:
                built.check(*own, own[0] >= 0.8)
                built.check(0.7, 0.6, 0.75, "outside", selected, split="validation")
            if selected or not gated:
                worst = max(worst, VERDICTS[own[3]], VERDICTS[other[3]])
                outcomes += [own[0] >= 0.8] * gated
    built.study["passed"] = all(outcomes) if gated else None
    page = Page.of(built.results)
    assert tone(page) >= (2 if built.study["passed"] is False else worst)
    if worst == 2 or built.study["passed"] is False:
        assert re.search("below four fifths|No variant qualifies", page.verdict)
    assert "leaves out none of the 1,000 people" in page.verdict
