import base64
import io
import shutil

import pytest
from report.built import Built, hostile, mitigated, pooled, swept
from support import SAMPLES

import fairml
from fairml.catalog import METRICS
from fairml.report import html_report, pages

pytestmark = pytest.mark.browser


def every_metric():
    built = Built()
    for mitigation in (None, "ExponentiatedGradient(constraint = true_positive_rate_parity)"):
        built.variant(mitigation, classifier="HistGradientBoostingClassifier")
        for name, entry in METRICS.items():
            attribute = "sex" if entry.per_grouping else None
            name += "(within = dept)" * (entry.family == "conditional")
            built.measure(name, 0.123, 0.012, 0.234, attribute=attribute)
        names = "base_rate accuracy balanced_accuracy precision recall f1 roc_auc error_rate"
        rates = dict.fromkeys(names.split(), 0.5)
        built.group("Native Hawaiian or Pacific Islander", "unprivileged", 0.5, small=True, **rates)
    return built


BUILT = {
    "two": mitigated,
    "long_name": lambda: pooled("Roma" * 60),
    "many": lambda: swept(100),
    "hostile": hostile,
    "wide": every_metric,
}
RUN = ["demo", "model_card", "summary", "hiring_audit", "fair_lending", "monitored_funnel"]
OPEN_FOLDS = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
HIDDEN_FIGURES = """[...document.querySelectorAll('.table:not(.wide) .scroll')]
    .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.innerText.slice(0, 60))"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    fairml.compare(SAMPLES / "loans.fairml", jobs=1).save(folder / "demo")
    found = {"demo": folder / "demo/report.html", "model_card": folder / "demo/model-card.html"}
    texts = {name: html_report(built().results) for name, built in BUILT.items()}
    for name in ("fair_lending", "monitored_funnel", "hiring_audit"):
        written = pages(fairml.run(SAMPLES / f"{name}.fairml").results)
        texts[name] = written["report.html"]
    texts["summary"] = written["bias-audit-summary.html"]
    for name, text in texts.items():
        found[name] = folder / f"{name}.html"
        found[name].write_text(text, encoding="utf-8")
    return {name: path.as_uri() for name, path in found.items()}


@pytest.fixture(params=[*BUILT, *RUN])
def address(request, files):
    return files[request.param]


@pytest.fixture(scope="module")
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def page(chromium):
    with chromium.new_context(offline=True, viewport={"width": 1280, "height": 800}) as context:
        yield context.new_page()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    """Playwright drives only its own build of Firefox, so Mozilla's client drives the system's."""
    marionette = pytest.importorskip("marionette_driver.marionette")
    program = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("No Firefox")
    folder = tmp_path_factory.mktemp("firefox")
    browser = marionette.Marionette(
        bin=program, headless=True, port=0, workspace=folder, gecko_log=str(folder / "log")
    )
    browser.start_session()
    yield browser
    browser.cleanup()


def printed_pages(pdf):
    reader = pytest.importorskip("pypdf").PdfReader(io.BytesIO(pdf))
    return [" ".join(page.extract_text().split()) for page in reader.pages]


def test_it_loads_whole_with_no_request_and_no_complaint(page, address):
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(address)
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert messages == []
    assert page.locator("script").count() == 0


def test_no_figure_is_out_of_view_on_a_phone_a_screen_or_paper(page, address):
    page.goto(address)
    page.evaluate(OPEN_FOLDS)
    # 688 pixels are the text area of A4 paper.
    for width, media in [*((w, "screen") for w in (320, 390, 768, 910, 1280)), (688, "print")]:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert (width, page.evaluate(OVERFLOW), page.evaluate(HIDDEN_FIGURES)) == (width, 0, [])


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_no_barrier(page, address, theme):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    page.emulate_media(color_scheme=theme)
    page.goto(address)
    page.evaluate("document.querySelectorAll('.section').forEach(fold => fold.open = true)")
    violations = axe.run(page).response["violations"]
    assert [(one["id"], one["nodes"][0]["html"]) for one in violations] == []
    paper = page.evaluate("getComputedStyle(document.querySelector('main')).backgroundColor")
    assert (paper == "rgb(255, 255, 255)") == (theme == "light")


def test_the_first_screen_holds_the_answer(page, files):
    page.goto(files["demo"])
    for part in (".headline", ".figures", ".picture table"):
        box = page.locator(part).first.bounding_box()
        assert box["y"] + box["height"] < 800


def test_pointing_at_a_mark_names_its_variant(page, files):
    page.goto(files["two"])
    page.get_by_text("What was tried").click()
    assert page.locator(".tip:visible").count() == 0
    page.locator(".area .mark.ringed").hover()
    assert page.locator(".tip:visible").inner_text().startswith("2. Tree + Reweighing")


def assert_short_and_whole(pdf):
    sheets = printed_pages(pdf)
    assert len(sheets) < 12
    assert "women are approved" in sheets[0]
    assert "No mitigation" in " ".join(sheets)
    assert "SHA-256" in " ".join(sheets)


def test_the_demo_prints_on_under_twelve_pages_in_chromium(page, files):
    page.goto(files["demo"])
    assert_short_and_whole(page.pdf(format="A4"))


def test_the_demo_prints_on_under_twelve_pages_in_firefox(firefox, files):
    firefox.navigate(files["demo"])
    # The client has no method of its own for this standard WebDriver command.
    pdf = firefox._send_message("WebDriver:Print", {"background": True}, key="value")
    assert_short_and_whole(base64.b64decode(pdf))


def test_firefox_lays_it_out_too(firefox, address):
    firefox.navigate(address)
    firefox.execute_script(OPEN_FOLDS)
    # Its window gets no narrower than 500 pixels, which is still the layout for phones.
    for width in (500, 1280):
        firefox.set_window_rect(width=width, height=800)
        assert firefox.execute_script(f"return [{OVERFLOW}, {HIDDEN_FIGURES}]") == [0, []]


def test_hostile_text_is_inert_even_without_the_security_policy(chromium, files):
    with chromium.new_context(offline=True, bypass_csp=True) as context:
        page = context.new_page()
        page.goto(files["hostile"])
        assert page.title().startswith("Who is <script>")
        assert "<script>document.title='hit'</script>" in page.locator("h1").inner_text()
