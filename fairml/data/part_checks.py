"""What must hold of the parts of a split. Each check yields its findings as sentences."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fairml.data.counts import people_column
from fairml.data.groups import too_small
from fairml.data.table import Data
from fairml.data.values import count_codes, spell
from fairml.names import listed, quoted
from fairml.rows import NEITHER, PRIVILEGED, UNPRIVILEGED, Array
from fairml.spec import SmallGroups

# No rate of a smaller group says anything, so setting it aside hides no finding.
_TOO_FEW_TO_JUDGE = 10


def faults_in_parts(
    data: Data,
    parts: Mapping[str, Array],
    protect: Sequence[tuple[str, ...]],
    ignore_below: SmallGroups | None,
) -> Iterator[str]:
    yield from _lacking_rows(data, parts)
    yield from _shared_units(data, parts)
    yield from _repeated_rows(data, parts)
    for attributes in protect:
        yield from _lacking_groups(data, parts, attributes, ignore_below)


def _lacking_rows(data: Data, parts: Mapping[str, Array]) -> Iterator[str]:
    if not len(data):
        yield f"No row of {quoted(data.dataset.name)} meets the study's `among`."
    for part, rows in parts.items():
        name = f"The {part} part of {quoted(data.dataset.name)}"
        if not len(rows):
            yield f"{name} gets none of its {len(data):,} rows."
        elif data.labelled.any() and not data.labelled[rows].any():
            yield f"{name} gets no row with a label."
    if data.label is not None and data.classes and data.labelled.any() and "train" in parts:
        counts = count_codes(data.label[parts["train"]], len(data.classes))
        if not counts.all():
            yield (
                f"No training row has the label {quoted(spell(data.classes[counts.argmin()]))}. "
                "Add `stratified` to the split, or leave the class out with `where`."
            )


def _shared_units(data: Data, parts: Mapping[str, Array]) -> Iterator[str]:
    if data.unit is None:
        return
    taken = np.zeros(len(data), bool)
    for rows in parts.values():
        if (shared := taken[data.unit[rows]]).any():
            yield (
                f"{data.place(int(rows[shared.argmax()]))}: this row's unit "
                f"({data.dataset.unit}) also has rows in another part."
            )
        taken[data.unit[rows]] = True


def _repeated_rows(data: Data, parts: Mapping[str, Array]) -> Iterator[str]:
    """A line that counts several people is meant to repeat."""
    if len(parts) < 2 or people_column(data.dataset) or data.repeats is None:
        return
    (first, learnt), *others = parts.items()
    for part, rows in others:
        if len(repeated := data.repeats.among(rows, learnt)):
            codes = data.repeats.codes
            twin = learnt[np.argmax(codes[learnt] == codes[repeated[0]])]
            yield (
                f"{len(repeated):,} of the {len(rows):,} {part} rows of "
                f"{quoted(data.dataset.name)} are also {first} rows, far beyond chance: "
                f"{data.place(int(repeated[0]))} repeats {data.place(int(twin))}. A model would be "
                "judged on people that it has learnt. Remove the copies, or keep each person's "
                "rows in one part with `unit`, as in `unit customer_id`."
            )


def _lacking_groups(
    data: Data, parts: Mapping[str, Array], attributes: tuple[str, ...], small: SmallGroups | None
) -> Iterator[str]:
    grouping = data.grouping(attributes)
    totals = grouping.sizes()
    ignored = too_small(zip(grouping.keys, totals, strict=True), len(data), small)
    judged = np.array([key not in ignored for key in grouping.keys], bool)
    judged &= ~grouping.ignored & (totals > 0)
    if grouping.sides is not None:
        judged &= grouping.sides != NEITHER
        for side, word in ((PRIVILEGED, "privileged"), (UNPRIVILEGED, "unprivileged")):
            if side not in grouping.sides:
                yield (
                    f"No row of {quoted(data.dataset.name)} is {word} by {quoted(grouping.name)}. "
                    f"Its groups are {listed(grouping.names)}."
                )
    for part, rows in parts.items():
        if (absent := judged & (grouping.take(rows).sizes() == 0)).any():
            group = int(np.argmax(absent * (totals + 1)))
            size, name = round(float(totals[group])), quoted(grouping.names[group])
            if part == "train" and not data.labelled[grouping.codes == group].any():
                advice = "None of them has a label, so nothing can be learnt for it."
            elif size < _TOO_FEW_TO_JUDGE:
                advice = (
                    "Join it with another by `derive`, or leave it out of the verdict with "
                    f"`ignore groups below {size + 1} rows`."
                )
            else:
                advice = "Add `stratified` to the split, or make that part larger."
            yield (
                f"The group {name} of {quoted(grouping.name)} has {size:,} rows, and none is in "
                f"the {part} part. {advice}"
            )
