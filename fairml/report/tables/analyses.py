"""The tables that analyses and methods write, and the proxies."""

import json
from collections import Counter
from dataclasses import replace

from fairml.report import words
from fairml.report.blocks import Block, Cell, Column, Row, Strip, Table, Text
from fairml.report.scale import Scale
from fairml.report.view.estimate import Estimate
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant, grouped
from fairml.results import DetailRecord

_STRONGEST_PROXIES = 6
_FEW_DETAILS = 3
_SMALL = 0.01
# A weaker proxy is not worth a row.
_FAINT = 0.03


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _plain(value: object, fine: bool = True) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return words.number(value, fine=fine)
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return "–" if value is None else str(value)


def detail(record: DetailRecord, source: str) -> Table | Text:
    entries = record["records"]
    note = " ".join(filter(None, [record["text"], source]))
    numbers = [value for entry in entries for value in entry.values() if _is_number(value)]
    if not entries or (numbers and not any(numbers)):
        return Text(f"{record['title']}.{' Every value is zero.' * bool(entries)} {note}".strip())
    names = list(dict.fromkeys(name for entry in entries for name in entry))
    columns = [
        Column(
            words.capital(name.replace("_", " ")),
            "figure" if any(_is_number(entry.get(name)) for entry in entries) else "text",
        )
        for name in names
    ]
    columns[0] = replace(columns[0], kind="name")
    # A column keeps its small digits only if all its numbers are small.
    fine = {n: all(abs(e[n]) < _SMALL for e in entries if _is_number(e.get(n))) for n in names}
    rows = [[Cell(_plain(entry.get(name), fine[name])) for name in names] for entry in entries]
    if (bars := record["bars"]) and bars in names:
        values = [Estimate(entry.get(bars)) for entry in entries]
        scale = Scale.around([*values, Estimate(0)], ideal=0)
        place = names.index(bars) + 1
        columns.insert(place, Column(f"{columns[place - 1].title}, drawn", "strip", scale=scale))
        for cells, estimate in zip(rows, values, strict=True):
            cells.insert(place, Cell(strip=Strip(scale, estimate, bar_from=0)))
    return Table(record["title"], columns, [Row(cells) for cells in rows], note)


def details(study: Study) -> tuple[list[tuple[DetailRecord, Table | Text]], list[Block]]:
    """Each distinct table once: those of the variants in focus, and those of the others."""
    owners: dict[str, tuple[DetailRecord, list[Variant]]] = {}
    for variant in dict.fromkeys([*study.focus, *study.variants, *study.labels]):
        records = variant.tables["details"]
        rounds = [record["repeat"] for record in records]
        shown = study.shown_round(variant)
        for record in records:
            if record["repeat"] == (shown if shown in rounds else rounds[0]):
                content = [record["title"], record["text"], record["split"], record["records"]]
                owners.setdefault(json.dumps(content), (record, []))[1].append(variant)
    near: list[tuple[DetailRecord, Table | Text]] = []
    far: list[Block] = []
    titles = Counter(record["title"] for record, _ in owners.values())
    for record, variants in owners.values():
        source = [words.listing((v.label for v in variants), 3)] * (len(study.ran) > 1)
        source += [study.rows(record["split"])] if record["split"] else []
        source += [f"round {record['repeat'] + 1}"] * (study.rounds > 1)
        if titles[record["title"]] > 1 and source:
            block = detail({**record, "title": f"{record['title']}: {', '.join(source)}"}, "")
        else:
            block = detail(record, f"From {', '.join(source)}." if source else "")
        wanted = any(_is_part_of(o, one) for o in variants for one in study.focus_and_baselines)
        if wanted or len(owners) <= _FEW_DETAILS:
            near.append((record, block))
        else:
            far.append(block)
    return near, far


def _is_part_of(owner: Variant, variant: Variant) -> bool:
    """Whether `owner` is the variant, or the repair of the training rows with which it begins."""
    if owner.record["kind"] != "labels":
        return owner is variant
    same_start = owner.record["prepare"] == variant.record["prepare"]
    return same_start and variant.steps[: len(owner.steps)] == owner.steps


def proxies(study: Study, attributes: list[str]) -> list[Block]:
    scale = Scale(0, 1)
    tables: list[Block] = []
    for attribute, own in grouped(study.proxies, lambda proxy: proxy["attribute"]).items():
        known = [proxy for proxy in own if (proxy["strength"] or 0) >= _FAINT]
        known.sort(key=lambda proxy: -proxy["strength"])
        rows = [
            Row(
                [
                    Cell(proxy["feature"]),
                    Cell(words.number(proxy["strength"], decimals=2)),
                    Cell(strip=Strip(scale, Estimate(proxy["strength"]), bar_from=0)),
                ]
            )
            for proxy in known[:_STRONGEST_PROXIES]
        ]
        columns = [
            Column("Column", "name"),
            Column("Strength"),
            Column("Drawn", "strip", scale=scale),
        ]
        note = f"The {len(rows)} strongest of {len(own):,}." * (len(own) > len(rows))
        if attribute in attributes:
            table = Table(f"For {attribute}", columns, rows, note)
            tables.append(table if rows else Text(f"No column alone says much about {attribute}."))
    return tables
