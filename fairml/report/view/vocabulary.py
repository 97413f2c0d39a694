"""People and outcomes in the data's own words: "Black women" who "are approved"."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairml.phrases import joined
from fairml.report import words
from fairml.report.view.metric import Metric, named
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant
from fairml.results import Outcome, Rule
from fairml.results.measures import Group

_SEXES = dict.fromkeys(["female", "f", "woman", "women"], "women")
_SEXES |= dict.fromkeys(["male", "m", "man", "men"], "men")
_YES = {"yes", "y", "true", "1", "1.0"}
# A category with one of these words cannot stand before "people".
_NO_ADJECTIVES = {"other", "others", "races", "not", "none", "joint", "unknown", "yes", "no"}
_MOST_NAMED = 3
_RATES = {
    "average_odds": "the mean of the true and false positive rates",
    "calibration": "the mean score less the base rate",
}


@dataclass(frozen=True)
class Favourable:
    """What happens to people who get the favourable outcome."""

    # As in "are approved", and in "is approved".
    plural: str
    singular: str
    # For the head of a column.
    title: str

    @classmethod
    def being(cls, state: str) -> "Favourable":
        return cls(f"are {state}", f"is {state}", words.capital(state))

    @classmethod
    def having(cls, value: str) -> "Favourable":
        return cls(f"have {value}", f"has {value}", value)


def favourable(study: Study, variant: Variant) -> Favourable:
    rule, outcome = variant.record["rule"], study.record["outcome"]
    stages = any(one.record["rule"] and one.record["rule"]["among"] for one in study.ran)
    if (own := study.record["about"].get("outcome")) and not stages:
        return Favourable.being(own)
    if rule and (study.is_audit or not outcome):
        return _of_rule(rule)
    if outcome is None or (study.is_audit and variant.record["kind"] != "labels"):
        return Favourable.being("selected")
    if variant.record["kind"] == "labels" or _state(outcome["column"], outcome["favorable"]):
        return _of_label(outcome)
    return Favourable.being(f"predicted to have {_test(outcome)}")


def _of_label(outcome: Outcome) -> Favourable:
    state = _state(outcome["column"], outcome["favorable"])
    return Favourable.being(state) if state else Favourable.having(_test(outcome))


def labelled(study: Study) -> str:
    """Those with the favourable label, as in "labelled approved"."""
    outcome = study.record["outcome"]
    if outcome is None:
        return "labelled favourably"
    return f"labelled {_state(outcome['column'], outcome['favorable']) or _test(outcome)}"


def _of_rule(rule: Rule) -> Favourable:
    column = words.clipped(rule["column"])
    if rule["kind"] == "median":
        return Favourable.being(
            f"{rule['text']} in {column}".replace(" median ", " the median ", 1)
        )
    if rule["kind"] in ("top", "bottom"):
        return Favourable.being(f"in the {rule['text']} by {column}")
    if state := _state(column, rule["values"]):
        return Favourable.being(state)
    return Favourable.having(_condition(column, rule["values"], rule["text"] or ""))


def _state(column: str, values: Sequence[str]) -> str | None:
    """A participle: the value "approved", or the column "hired" where its value is a yes."""
    if len(values) != 1:
        return None
    word = (column if values[0].lower() in _YES else values[0]).lower()
    return word if word.isalpha() and word.endswith("ed") and len(word) > 4 else None


def _test(outcome: Outcome) -> str:
    return _condition(outcome["column"], outcome["favorable"], outcome["test"])


def _condition(column: str, values: Sequence[str], text: str) -> str:
    # With `out of`, the column counts those with the outcome, and so names it.
    if list(values) == [column]:
        return f"the outcome {words.quoted(column)}"
    if values:
        # Some files end a value with a full stop in some rows.
        distinct = [words.quoted(v) for v in values if v[-1:] != "." or v[:-1] not in values]
        return f"{column} {joined(distinct, 'or', most=3)}"
    return f"{column} {words.clipped(text)}"


def people(study: Study, attribute: str | None, groups: Sequence[str]) -> str:
    if attribute is None or not groups:
        return "everyone"
    if len(groups) > _MOST_NAMED:
        return f"the {len(groups):,} groups {study.by(attribute)} that are pooled"
    return words.listing(_group(study, attribute, group) for group in groups)


def _group(study: Study, attribute: str, group: str) -> str:
    columns, parts = study.columns(attribute), study.group_parts.get((attribute, group), ())
    pairs = zip(columns, parts, strict=True) if len(parts) == len(columns) else [(attribute, group)]
    noun, adjectives, others = "people", [], []
    for column, value in pairs:
        name = column.lower()
        if ("sex" in name or "gender" in name) and value.lower() in _SEXES:
            noun = _SEXES[value.lower()]
        elif ("race" in name or "ethnic" in name) and _is_adjective(value):
            adjectives.append(words.capital(value))
        else:
            shown = words.clipped(value) if _is_comparison(value) else words.quoted(value)
            others.append(f"{words.clipped(column)} {shown}")
    return " ".join([*adjectives, noun]) + f" with {words.listing(others)}" * bool(others)


def _is_adjective(value: str) -> bool:
    parts = value.lower().replace("-", " ").split()
    plain = all(part.isalpha() and part not in _NO_ADJECTIVES for part in parts)
    return plain and 2 < len(value) <= 45


def _is_comparison(value: str) -> bool:
    return value.startswith(("< ", "> ", "<= ", ">= "))


def reached(study: Study, variant: Variant) -> str | None:
    """Who reached a stage of a funnel, as in "those who are interviewed"."""
    rule = variant.record["rule"]
    if not (rule and rule["among"]):
        return None
    for earlier in filter(None, (one.record["rule"] for one in study.ran)):
        if rule["among"] in (f'{earlier["column"]} == "{value}"' for value in earlier["values"]):
            return f"those who {_of_rule(earlier).plural}"
    return f"those with {words.clipped(rule['among'])}"


def category(group: Group) -> str:
    """A group's name for a table."""
    return ", ".join(group["parts"]) if len(group["parts"]) > 1 else group["group"]


def meaning(study: Study, variant: Variant, *metrics: Metric) -> str:
    """What some metrics are, for where they first appear."""
    verb = favourable(study, variant).plural
    meanings = (
        f"An impact ratio is the share of one group who {verb}, over that share of another."
        if metric.is_impact_ratio
        else f"{metric.heading}: {words.uncapitalised(metric.entry.help)}"
        for metric in metrics
    )
    told = " ".join(dict.fromkeys(meanings))
    return told + f" “Favourable” means that people {verb}." * ("favourable" in told)


def headcount(study: Study, rows: int) -> str:
    """With `unit`, one person may have several rows."""
    return words.count(rows, "row" if study.record["unit"] else "person")


def rate_name(study: Study, variant: Variant, rate: str) -> str:
    """A group's rate. A mean is named after what it is a mean of."""
    rule = variant.record["rule"]
    label = study.record["label"] or (rule["column"] if rule else "value")
    if rate not in ("mean_prediction", "mean_label", "mean_outcome", "median_outcome"):
        return _RATES.get(rate, named(rate).title)
    kind = "median" if rate == "median_outcome" else "mean"
    is_real = rate == "mean_label" or variant.record["kind"] == "labels"
    return f"{kind} {label}" if is_real else f"{kind} predicted {label}"
