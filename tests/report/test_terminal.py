import io

import pytest
from report.built import IMPACT, Built, hostile, mitigated, pooled, swept
from report.reading import printed, squeezed
from rich.console import Console

from fairml.report import print_results

LONG = "ExponentiatedGradient(constraint = true_positive_rate_parity, difference_bound = 0.01)"


def test_the_group_that_fails_is_named():
    assert "“African-American” are selected at 0.70" in squeezed(
        printed(pooled("African-American").results)
    )


def test_failures_flags_and_warnings_are_shown():
    built = mitigated(flags=[{"code": "not_converged", "message": "It stopped early."}])
    built.variant("LFR", status="failed", reason="Singular matrix.")
    built.variant("RejectOption", status="unsupported", reason="Only aif360 has it.")
    built.study |= {"warnings": ["Few rows."], "failures": ["The scan failed."]}
    said = squeezed(printed(built.results))
    assert "✗ failed: Tree + LFR Singular matrix." in said
    assert "! unsupported: Tree + RejectOption Only aif360 has it." in said
    assert "! not converged: Tree + Reweighing It stopped early." in said
    assert "The scan failed. Few rows." in said


@pytest.mark.parametrize("width", [20, 40, 80, 200])
def test_no_word_of_a_name_is_cut_or_split(width):
    output = printed(mitigated().variant(LONG).point(0.812, 0.734).results, width)
    assert {*LONG.split(), "0.812", "0.734"} <= set(output.split())
    assert "…" not in output


def test_lines_fit_eighty_columns_and_carry_no_padding():
    lines = printed(mitigated().variant(LONG).point(0.8, 0.7).results).splitlines()
    assert max(map(len, lines)) <= 80
    assert lines == [line.rstrip() for line in lines]


def test_a_large_sweep_stays_short():
    output = printed(swept(100).results)
    assert "of 201 variants are shown" in squeezed(output)
    assert len(output.splitlines()) < 70


def test_markup_and_control_characters_stay_text():
    output = printed(hostile().results, width=500)
    assert "[bold red]x[/] [/oops] :smile:" in output
    assert "\\x1b[2J\\x07\\u202e\\n漢" in output
    assert not set(output) & set("\x1b\x07\u202e")


def test_a_stream_that_lacks_the_signs_still_gets_every_number():
    built = pooled("漢").measure("statistical_parity_difference", -0.25)
    stream = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    print_results(built.results, Console(file=stream, width=200))
    output = stream.buffer.getvalue().decode("cp1252")
    assert 'x Requirement not met.\nPeople with sex "\\u6f22" are selected' in output
    assert "-0.250" in output


def test_a_shared_reason_is_given_once_below_the_table():
    built = Built("audit").variant()
    for metric in (IMPACT, "statistical_parity_difference"):
        built.measure(metric, None, reason="A side has no rows.")
    tables = squeezed(printed(built.results)).partition("No requirement set")[0]
    assert tables.lower().count("a side has no rows") == 1
