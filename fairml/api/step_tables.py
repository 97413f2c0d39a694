"""The small tables that a notebook's steps show. They lay out records and compute no metric."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from fairml.data import Data, is_categorical
from fairml.results import Cause, Loss, RowCounts, Tables

if TYPE_CHECKING:
    from fairml.engine.rounds import Round
    from fairml.fits.fitting import Fit
    from fairml.fits.variants import Variant

_WHY: Mapping[Cause, str] = {
    "unsupported": "this backend lacks the method",
    "failed": "it failed",
    "needs_group": "it needs the protected attribute to decide",
    "randomised": "it draws lots",
    "trivial": "it gives nearly everyone the same decision",
    "off_rate": "it does not keep the threshold's rate",
    "requirements": "it misses a requirement on validation",
    "no_objective": "it has no value for the metric that selects",
    "at_edge": "it meets the requirements too narrowly",
    "outscored": "another variant does better",
}
_COUNTS = {
    "read": "read",
    "filtered": "left out by `where`",
    "undecided": "left out because `where` is unknown",
    "unlabelled": "left out for lack of a label",
    "used": "used",
    "used_without_label": "used, but without a label",
}


def rows(counts: RowCounts) -> pd.DataFrame:
    known: Any = counts
    found = {words: known[name] for name, words in _COUNTS.items() if known.get(name)}
    found |= {f"used, but {name} is unknown": n for name, n in counts["unknown"].items() if n}
    return pd.Series(found, name="rows").to_frame()


def columns(data: Data) -> pd.DataFrame:
    """No cell is shown, since a notebook is often passed on with its output."""
    dataset = data.dataset
    roles = dict.fromkeys(data.features, "feature")
    roles |= {name: f"withheld: {reason}" for name, reason in data.withheld.items()}
    roles |= {each.column: "protected" for each in dataset.protected}
    roles |= {dataset.label.column: "label"} if dataset.label else {}
    described = [
        {
            "column": name,
            "role": roles.get(name, "other"),
            "rows": int(column.count()),
            "missing": int(column.isna().sum()),
            "distinct values": column.nunique(),
            "mean": column.mean() if _is_quantity(data, name) else None,
        }
        for name in map(str, data.table)
        for column in [data.table[name]]
    ]
    return pd.DataFrame(described).set_index("column")


def parts(round_: "Round") -> pd.DataFrame:
    counts = {}
    for name, part in round_.parts.items():
        counts[name] = {"all rows": len(part.rows)}
        for groups in part.rows.groupings:
            for code, group in enumerate(groups.names):
                shares = groups.probabilities
                members = groups.codes == code if shares is None else shares[:, code]
                counts[name][f"{groups.name}: {group}"] = round(members.sum())
    return pd.DataFrame(counts)


def fits(variants: Sequence["Variant"], found: Mapping["Variant", Sequence["Fit"]]) -> pd.DataFrame:
    def outcome(variant: "Variant") -> str:
        if not found[variant]:
            return _WHY["unsupported"]
        fit = found[variant][0]
        flags = [sentence for notes in fit.notes for sentence in notes.flags.values()]
        done = "taken as it is" if variant.is_in_use else "fitted"
        return f"failed: {fit.failure}" if fit.failure else " ".join([f"{done}.", *flags])

    return pd.Series(
        {v.label(): outcome(v) for v in variants}, name="outcome", dtype=str
    ).to_frame()


def measures(tables: Tables, split: str | None = None) -> pd.DataFrame:
    """Each value with its 95% interval."""
    found = [
        {**each, "attribute": each["attribute"] or "overall", "verdict": each["verdict"] or ""}
        for each in tables["measures"]
        if split in (None, each["split"]) and not each["side_effect"]
    ]
    return _frame(found, ["variant", "metric", "attribute"], ["value", "low", "high", "verdict"])


def groups(tables: Tables) -> pd.DataFrame:
    shown = ["rows", "selection_rate", "impact_ratio", "mean_prediction", "accuracy"]
    return _frame(tables["groups"], ["variant", "attribute", "group"], shown).dropna(
        axis=1, how="all"
    )


def requirements(tables: Tables) -> pd.DataFrame:
    shown = ["attribute", "group", "period", "value", "low", "high", "verdict", "met"]
    found = _frame(tables["requirements"], ["variant", "requirement"], shown)
    return found.dropna(axis=1, how="all")


def comparison(tables: Tables, split: str) -> pd.DataFrame:
    """A row for each variant, and a column for each measure."""
    values: dict[str, dict[str, float | None]] = {}
    for each in tables["measures"]:
        if each["split"] == split and not each["side_effect"]:
            name = each["metric"] + (f" by {each['attribute']}" if each["attribute"] else "")
            values.setdefault(each["variant"], {})[name] = each["value"]
    return pd.DataFrame.from_dict(values, orient="index", dtype=float)


def selection(tables: Tables) -> pd.DataFrame:
    def loss(lost: Loss | None) -> dict[str, str]:
        why, missed = (_WHY[lost["cause"]], lost["missed"]) if lost else ("", [])
        return {"why not": why, "missed": ", ".join(missed)}

    found = [{**each, **loss(each["lost"])} for each in tables["variants"]]
    return _frame(found, ["variant"], ["qualifies", "selected", "why not", "missed"])


def _frame(records: Sequence[Any], index: list[str], shown: list[str]) -> pd.DataFrame:
    return pd.DataFrame(list(records), columns=[*index, *shown]).set_index(index)


def _is_quantity(data: Data, name: str) -> bool:
    return pd.api.types.is_numeric_dtype(data.table[name]) and not is_categorical(data, name)
