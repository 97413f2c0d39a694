"""What explains a gap, in the page and the terminal, against values worked out by hand."""

import pandas as pd
from report.reading import Page, cells, hires, people, printed, run, squeezed

SEX = 'protected sex privileged "male"'
AUDIT = 'audit prediction hired favorable "yes"'


def both(results):
    return Page.of(results).text, squeezed(printed(results, 200))


def test_a_reversal_and_the_unexplained_gap():
    lines = [("art", "female", 200, 800), ("art", "male", 20, 200)]
    lines += [("law", "female", 190, 200), ("law", "male", 640, 800)]
    study = f"{AUDIT} metrics disparate_impact, illegal_discrimination(within = dept)"
    results = run(hires(*lines, by="dept sex"), SEX, study)
    for said in both(results):
        assert "reverses within every value of dept" in said
        # Women lead by 15 points in each.
        assert "Among people alike in dept" in said
        assert "0.150 (95% interval" in said
    assert "illegal" not in Page.of(results).finding.lower()
    assert ["female ! reversed", "800", "25.0%", ""] in Page.of(results).rows("Within strata")


def test_the_walk_from_the_raw_gap_and_a_control_that_is_a_proxy():
    # Seniors earn 10,000 more, and women 1,000 less. Nine in ten men are senior, and one woman.
    lines = [
        (sex, grade, 40_000 + 10_000 * (grade == "senior") - 1_000 * (sex == "female") + noise, n)
        for sex, grade, n in (
            ("female", "junior", 90),
            ("female", "senior", 10),
            ("male", "junior", 10),
            ("male", "senior", 90),
        )
        for noise in (-500, 500)
    ]
    dataset = f"{SEX} label salary continuous"
    results = run(people("sex grade salary", *lines), dataset, "audit controls grade")
    page = Page.of(results)
    assert "mean salary is 40,000 for women, against 49,000 for men" in page.finding.lower()
    assert "prediction" not in page.finding
    assert "With grade held equal, the gap of 9,000 becomes 1,000." in page.verdict
    walk = page.rows("From the raw gap to the adjusted one")
    assert [(row[0], row[1].split()[0]) for row in walk] == [
        ("Raw gap", "−9,000"),
        ("grade ! close proxy", "+8,000"),
        ("Adjusted gap", "−1,000"),
    ]
    for said in both(results):
        assert "Close proxies for the group: “grade”." in said
        assert "+8,000" in said


def test_a_gap_that_the_controls_explain_is_not_blamed_on_anyone():
    lines = [("a", "female", 160, 200), ("a", "male", 639, 800)]
    lines += [("b", "female", 160, 800), ("b", "male", 40, 200)]
    study = f"{AUDIT} controls job require adjusted_odds_ratio in 0.5..2"
    page = Page.of(run(hires(*lines, by="job sex"), SEX, study))
    assert page.headline.startswith("With job held equal, no clear difference is left between")
    raw = Page.of(run(hires(*lines, by="job sex"), SEX, f"{AUDIT} controls job")).verdict
    assert "35.9 percentage points becomes 0.1 percentage points, which could be chance" in raw


def test_both_estimates_for_estimated_groups():
    # True rates of 40% and 80% give 48% at a probability of 0.8, and 72% at 0.2.
    lines = (0.8, 0.2, 480, 1000), (0.2, 0.8, 720, 1000)
    dataset = 'protected race probabilities(black = b, white = w) privileged "white"'
    results = run(hires(*lines, by="b w"), dataset, f"{AUDIT} metrics disparate_impact")
    weighted = (0.8 * 0.48 + 0.2 * 0.72) / (0.2 * 0.48 + 0.8 * 0.72)
    for said in both(results):
        assert f"two estimates: {weighted:.3f} (95% interval" in said
        assert "by weighting, and 0.500 (95% interval" in said
        assert "Weighting assumes" in said
        assert "Least squares assumes" in said
    black = Page.of(results).rows("Groups", table=1)[0]
    assert [cell.split()[0] for cell in black] == ["black", "52.8%", "40.0%"]


def test_the_latest_period_leads_with_a_chart_over_time():
    lines = [(day, "male", 500, 1000) for day in ("2026-01-15", "2026-02-15")]
    lines += [("2026-01-15", "female", 550, 1000), ("2026-02-15", "female", 300, 1000)]
    study = f"{AUDIT} over month(day) require disparate_impact in 0.8..1.25"
    results = run(hires(*lines, by="day sex"), SEX, study)
    page = Page.of(results)
    assert page.headline.startswith("In 2026-02, women are hired at 0.60 of the rate of men")
    [tips] = page.tips("Over time")
    assert [tip.partition(" (95% interval")[0] for tip in tips] == [
        "2026-01: 1.100",
        "2026-02: 0.600",
    ]
    assert len(page.part("picture").xpath(".//path")) == 2
    assert "2026-02 (latest) 2,000 0.600" in both(results)[1]


def test_a_funnel_is_drawn_stage_by_stage():
    lines = [
        ("female", "yes", "yes", 100),
        ("female", "yes", "no", 300),
        ("male", "yes", "yes", 200),
    ]
    lines += [("male", "yes", "no", 200), ("female", "no", "no", 410), ("male", "no", "no", 400)]
    study = 'audit prediction called favorable "yes"'
    study += ' prediction offered favorable "yes" among called == "yes"'
    page = Page.of(run(people("sex called offered", *lines), SEX, study))
    assert page.headline.startswith("Among those who are called, women are offered at 0.50")
    assert [row[3].split()[0] for row in cells(page.part("picture"))] == ["0.988", "0.500"]
    assert "Another 810 did not reach this stage." in page.verdict


def test_a_multi_class_gap_is_told_by_the_class_that_differs_most():
    lines = [(sex, job, job, 100) for sex in ("female", "male") for job in ("cook", "nurse")]
    lines += [("male", "pilot", "pilot", 90), ("male", "pilot", "cook", 10)]
    lines += [("female", "pilot", "pilot", 30), ("female", "pilot", "nurse", 70)]
    study = "audit prediction guess metrics accuracy, rms_tpr_gap"
    results = run(people("sex job guess", *lines), f"{SEX} label job multiclass", study)
    page = Page.of(results)
    assert page.headline.startswith(
        "Job “pilot” is recognised in 30.0% of women, against 90.0% of men"
    )
    assert [row[4].split()[0] for row in page.rows("Classes")][-2:] == ["30.0%", "90.0%"]
    assert "job: pilot female 100" in both(results)[1]
    labels = [label.text for label in page.part("picture").xpath(".//span[@class='ruler']/i")]
    assert labels[0] == "0"


def test_of_many_groups_the_worst_come_first_and_the_page_stays_small():
    table = hires(*((f"site {n}", 5 if n == 277 else 20, 40) for n in range(300)), by="site")
    results = run(table, "protected site", AUDIT)
    page = Page.of(results)
    assert "“site 277”" in page.headline
    assert page.rows("Groups")[1][0] == "site 277"
    assert len(page.root.xpath("//tr")) < 200
    assert len(printed(results).splitlines()) < 90


def test_free_text_is_never_quoted():
    table = hires(("female", 60, 150), ("male", 90, 150))
    table["note"] = pd.Series([f"confidential{n % 7} remark number{n}" for n in range(300)])
    dataset = f'{SEX} label hired favorable "yes" text note'
    for said in both(run(table, dataset, "experiment classifier LogisticRegression")):
        assert "confidential" not in said
