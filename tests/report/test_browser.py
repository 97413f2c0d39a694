import shutil

import pytest
from report.built import Built, hostile, mitigated, pooled, swept

from fairml.catalog import METRICS
from fairml.report import html_report

pytestmark = pytest.mark.browser


def every_metric():
    built = Built()
    for mitigation in (None, "ExponentiatedGradient(constraint = true_positive_rate_parity)"):
        built.variant(mitigation, classifier="HistGradientBoostingClassifier")
        for name, entry in METRICS.items():
            built.measure(
                name, -0.123, -0.234, -0.012, attribute="sex" if entry.per_grouping else None
            )
        names = "base_rate accuracy balanced_accuracy precision recall f1 roc_auc error_rate"
        rates = dict.fromkeys(names.split(), 0.5)
        built.group("Native Hawaiian or Pacific Islander", "unprivileged", 0.5, small=True, **rates)
    return built


CASES = {
    "two": mitigated,
    "audit": pooled,
    "many": lambda: swept(100),
    "hostile": hostile,
    "wide": every_metric,
}
OPEN_FOLDS = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module", params=CASES)
def report(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_text(html_report(CASES[request.param]().results), encoding="utf-8")
    return path


@pytest.fixture
def page(browser):
    with browser.new_context(offline=True) as context:
        yield context.new_page()


def test_it_loads_whole_with_no_request_and_no_complaint(page, report):
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(report.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert messages == []
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


@pytest.mark.parametrize("width", [320, 390, 768, 1280])
def test_the_page_never_scrolls_sideways(page, report, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(report.as_uri())
    page.evaluate(OPEN_FOLDS)
    assert page.evaluate(OVERFLOW) == 0


def test_print_unfolds_everything_and_fits_the_paper(page, report):
    # The text area of A4 paper.
    page.set_viewport_size({"width": 688, "height": 1000})
    page.emulate_media(media="print")
    page.goto(report.as_uri())
    assert page.evaluate("[...document.querySelectorAll('table')].every(t => t.checkVisibility())")
    assert page.evaluate(OVERFLOW) == 0


def test_hostile_text_is_inert_even_without_the_security_policy(browser, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(html_report(hostile().results), encoding="utf-8")
    with browser.new_context(offline=True, bypass_csp=True) as context:
        page = context.new_page()
        page.goto(path.as_uri())
        assert page.title().endswith("FairML report")
        assert "<script>document.title='hit'</script>" in page.locator("h2").first.inner_text()
