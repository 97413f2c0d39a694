"""Turns the cells of a number column into floats."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairml.data.values import recode
from fairml.names import fold, quoted, tidy
from fairml.reading.numbers import CURRENCIES, MISSING_MARKERS, Notation, readings
from fairml.reading.table import ArrowBatch
from fairml.rows import Array

_ADVICE = (
    "Correct it, declare it with missing {}, or, if the column holds categories, list it under "
    "`categorical`."
)
_ADVICE_WHEN_SCORING = "Correct it, or leave the cell empty."


def cast_plain(texts: pa.Array) -> Array | None:
    """The floats of cells that are all written as a program writes numbers."""
    try:
        # Failing is slow, so a few cells go first.
        texts[:50].cast(pa.float64())
        return texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def encoded(values: pa.Array) -> tuple[Array, pa.Array]:
    """A code for each cell, -1 where it is empty, and the value behind each code."""
    if len(values) == 1 and not values.null_count:
        return np.zeros(1, np.int8), values
    coded = values if pa.types.is_dictionary(values.type) else values.dictionary_encode()
    indices = coded.indices
    if indices.null_count:
        indices = indices.cast(pa.int32()).fill_null(-1)
    return indices.to_numpy(), coded.dictionary


def first_row(codes: Array, faulty: Collection[int]) -> int | None:
    if faulty and (found := np.isin(codes, list(faulty))).any():
        return int(found.argmax())
    return None


@dataclass
class NumberReader:
    """It reads one column of one table, and remembers its decimal mark from batch to batch."""

    name: str
    notation: Notation
    markers: Collection[str]
    scoring: bool = False
    _mark: str | None = None
    _has_percentages: bool = False

    def read(self, batch: ArrowBatch) -> Array:
        name, values = self.name, batch.columns[self.name]
        if pa.types.is_dictionary(values.type):
            values = values.dictionary_decode()
        if pa.types.is_boolean(values.type):
            values = values.cast(pa.int8())
        if pa.types.is_floating(values.type) or pa.types.is_integer(values.type):
            numbers = _widened(values)
        elif pa.types.is_decimal(values.type):
            numbers = _widened(values.cast(pa.string()).cast(pa.float64()))
        else:
            texts = values.cast(pa.string())
            plain = None if self._has_percentages else self._plain(texts)
            numbers = self._spelt(batch, texts) if plain is None else plain
        if self._marker_numbers:
            numbers = np.where(np.isin(numbers, self._marker_numbers), np.nan, numbers)
        if not pa.types.is_integer(values.type) and (endless := np.isinf(numbers)).any():
            row = int(endless.argmax())
            shown = quoted(str(values[row].as_py()))
            raise batch.error(
                row, name, f"{shown} is infinite. Correct it, or declare it with missing {shown}."
            )
        return numbers

    @cached_property
    def _marker_numbers(self) -> list[float]:
        endless = [float(marker) for marker in self.markers if marker in ("inf", "-inf")]
        return endless + [found["."] for found in map(readings, self.markers) if "." in found]

    def _plain(self, texts: pa.Array) -> Array | None:
        """The quick way, for cells that need no more than trimming and a change of mark."""
        mark = self._mark or ("." if self.notation.points_are_decimal else self.notation.decimal)
        if mark != "." and pc.match_substring(texts, ".").true_count:
            return None
        if mark == ",":
            texts = pc.replace_substring(texts, ",", ".")
        if (numbers := cast_plain(texts)) is not None:
            return numbers
        texts = pc.utf8_trim_whitespace(texts)
        absent = pc.is_in(pc.ascii_lower(texts), pa.array([*MISSING_MARKERS, *self.markers]))
        texts = pc.if_else(absent, None, texts)
        return cast_plain(_without_currency(texts) if mark == "." else texts)

    def _spelt(self, batch: ArrowBatch, values: pa.Array) -> Array:
        name = self.name
        codes, dictionary = encoded(values)
        texts = dictionary.to_pylist()
        found = {
            code: readings(text)
            for code, text in enumerate(texts)
            if (key := fold(text)) not in MISSING_MARKERS and key not in self.markers
        }

        def refuse(faulty: list[int], problem: str) -> None:
            if (row := first_row(codes, faulty)) is not None:
                shown = quoted(tidy(texts[codes[row]]))
                raise batch.error(row, name, problem.replace("{}", shown))

        words = [code for code, options in found.items() if not options]
        refuse(
            [code for code in words if fold(texts[code]) == fold(name)],
            "{} repeats the header. Delete the row from the file.",
        )
        refuse(
            words,
            "{} is not a number. " + (_ADVICE_WHEN_SCORING if self.scoring else _ADVICE),
        )
        signs = [(code, sign) for code in found for sign in CURRENCIES if sign in texts[code]]
        refuse(
            [code for code, sign in signs if sign != signs[0][1]],
            "{} is in another currency than the amounts above it.",
        )
        self._has_percentages |= any("%" in texts[code] for code in found)
        bare = [code for code in found if "%" not in texts[code]] * self._has_percentages
        refuse(
            [code for code in bare if min(map(abs, found[code].values())) > 1],
            "{} stands among percentages without their sign, and 50% is 0.5. Add the sign.",
        )
        certain = (next(iter(options)) for options in found.values() if len(options) == 1)
        mark = self._mark or self.notation.decimal or next(certain, None)
        if mark is None:
            refuse(
                [code for code, options in found.items() if options["."] != options[","]],
                "{} may have a decimal mark or a thousands mark. "
                'Say which is the decimal one, as in source "…"(decimal = ",").',
            )
        else:
            self._mark = mark
            refuse(
                [code for code, options in found.items() if mark not in options],
                f'{{}} does not have the decimal mark "{mark}" that is used elsewhere. Correct '
                'it, or give the mark, as in source "…"(decimal = ",").',
            )
        numbers = [found[c][mark or "."] if c in found else np.nan for c in range(len(texts))]
        return recode(codes, numbers, np.nan, np.float64)


def _without_currency(texts: pa.Array) -> pa.Array:
    """Amounts that are all written like £1,234.50, without their signs and commas."""
    sign = next(filter(None, texts[:50].to_pylist()), " ")[0]
    if sign not in "$£":
        return texts
    amount = rf"^[{sign}](\d+|[1-9]\d{{0,2}}(,\d{{3}})+)(\.\d+)?$"
    if pc.match_substring_regex(texts, amount).false_count:
        return texts
    return pc.replace_substring(pc.utf8_ltrim(texts, sign), ",", "")


def _widened(values: pa.Array) -> Array:
    numbers = values.to_numpy(zero_copy_only=False).astype(np.float64, copy=False)
    if values.type != pa.float32():
        return numbers
    # A 32-bit 0.7 widens to 0.69999999, which would fail the test >= 0.7.
    with np.errstate(all="ignore"):
        scale = 10.0 ** (6 - np.floor(np.log10(np.abs(numbers))))
        short = np.rint(numbers * scale) / scale
        return np.where(short.astype(np.float32) == numbers, short, numbers)
