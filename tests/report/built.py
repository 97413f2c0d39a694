"""Results written by hand, so that each test states the numbers that it expects to read.

Like a stored file, they leave out the fields that a test has no use for.
"""

from fairml.results import empty_tables

IMPACT = "disparate_impact"
FOUR_FIFTHS = {
    "text": "disparate_impact in 0.8..1.25",
    "metric": IMPACT,
    "low": 0.8,
    "high": 1.25,
    "with_confidence": False,
}
MAX_ACCURACY = {"text": "max accuracy", "direction": "max", "metric": "accuracy", "gap": None}


class Built:
    """The results of one study."""

    def __init__(self, kind="experiment", backend="aif360", **fields):
        self.split = "all" if kind == "audit" else "test"
        self.study = {
            "study": "approvals",
            "kind": kind,
            "description": "",
            "dataset": "loans",
            "task": "binary",
            "label": "decision",
            "favorable": "approved",
            "protect": ["sex"],
            "side_effects": [],
            "requirements": [],
            "select": None,
            "seed": 0,
            "rounds": 1,
            "passed": None,
            "rows": {
                "read": 1000,
                "filtered": 0,
                "undecided": 0,
                "unlabelled": 0,
                "used": 1000,
                "unknown": {},
            },
            "parts": {},
            "imputed": {},
            "features": ["income"],
            "warnings": [],
        } | fields
        self.results = empty_tables() | {
            "format": 1,
            "backend": backend,
            "passed": self.study["passed"],
            "studies": [self.study],
            "provenance": {
                "created": "2025-03-01T10:00:00Z",
                "versions": {"fairml": "1.0"},
                "model": {"name": "loans.fairml", "sha256": "ab" * 32, "text": "audit a on d {}"},
                "script_sha256": "cd" * 32,
                "data": [{"dataset": "loans", "name": "loans.csv", "sha256": "ef" * 32}],
            },
        }

    def variant(self, mitigation=None, repeat=0, classifier="Tree", **fields):
        """Start a variant. The records that follow belong to it."""
        label = " + ".join(filter(None, [classifier, mitigation]))
        self.keys = {
            "study": self.study["study"],
            "variant": label,
            "classifier": classifier,
            "mitigation": mitigation,
            "prepare": None,
            "threshold": None,
            "repeat": repeat,
        }
        record = {
            "kind": "decisions" if self.study["kind"] == "audit" else "classifier",
            "status": "ok",
            "reason": None,
            "selected": False,
            "qualifies": False,
            "passed": None,
            "baseline": classifier if mitigation else None,
            "flags": [],
            "series": label,
            "sweep": {},
            "algorithm": None,
            "fingerprint": None,
        }
        self.results["variants"].append(self.keys | record | fields)
        return self

    def add(self, table, **fields):
        self.results[table].append(self.keys | {"split": self.split, "attribute": "sex"} | fields)
        return self

    def measure(self, metric, value, low=None, high=None, **fields):
        if metric in ("accuracy", "mean_squared_error"):
            fields.setdefault("attribute", None)
        if metric == IMPACT:
            fields.setdefault("range", [0.8, 1.25])
        return self.add("measures", metric=metric, value=value, low=low, high=high, **fields)

    def point(self, impact, accuracy):
        return self.measure("accuracy", accuracy).measure(IMPACT, impact)

    def group(self, name, side, rate, rows=500, **fields):
        record = {"group": name, "side": side, "rows": rows, "share": rows / 1000}
        return self.add("groups", **record, selection_rate=rate, **fields)

    def rates(self, female, male, **fields):
        """Women and men, with the impact ratio to whichever rate is the higher."""
        for name, side, rate in (("female", "unprivileged", female), ("male", "privileged", male)):
            top = max(female, male)
            self.group(name, side, rate, highest=rate == top, impact_ratio=rate / top, **fields)
        return self

    def check(self, value, low, high, verdict, met, group=None, **fields):
        record = {"requirement": FOUR_FIFTHS["text"], "metric": IMPACT, "group": group}
        record |= {"value": value, "low": low, "high": high, "verdict": verdict, "met": met}
        return self.add("requirements", **record, **fields)


def mitigated(backend="aif360", **selected):
    """Reweighing lifts the impact from 0.5 to 0.9, for two points of accuracy."""
    built = Built(
        backend=backend,
        requirements=[FOUR_FIFTHS],
        select=MAX_ACCURACY,
        passed=True,
        side_effects=["age"],
    )
    built.variant(passed=False).measure("accuracy", 0.85, 0.83, 0.87)
    built.measure(IMPACT, 0.5, 0.45, 0.55, verdict="outside")
    built.measure(IMPACT, 0.9, 0.85, 0.95, verdict="within", attribute="age")
    built.rates(0.3, 0.6)
    built.check(0.5, 0.45, 0.55, "outside", False)
    built.variant("Reweighing", selected=True, qualifies=True, passed=True, **selected)
    built.measure("accuracy", 0.83, 0.81, 0.85).measure(IMPACT, 0.9, 0.84, 0.96, verdict="within")
    built.measure(IMPACT, 0.7, 0.65, 0.75, verdict="outside", attribute="age")
    built.rates(0.45, 0.5)
    return built.check(0.9, 0.84, 0.96, "within", True)


def pooled(failing="Roma"):
    """The pool of two unprivileged groups meets the requirement, and one of them does not."""
    built = Built("audit", requirements=[FOUR_FIFTHS], passed=False).variant(passed=False)
    built.measure(IMPACT, 0.85, 0.82, 0.88, verdict="within")
    built.group("Gadje", "privileged", 0.5, highest=True, impact_ratio=1.0)
    built.group(failing, "unprivileged", 0.35, 250, impact_ratio=0.7, p_value=0.0001)
    built.group("Sami", "unprivileged", 0.5, 250, impact_ratio=1.0, p_value=1.0)
    built.check(0.85, 0.82, 0.88, "within", True)
    built.check(0.7, 0.62, 0.78, "outside", False, failing)
    return built.check(1.0, 0.9, 1.1, "within", True, "Sami")


def swept(steps):
    """Two mitigations along `alpha`. The first starts with the smaller gap and ends the larger."""
    built = Built().variant().point(0.5, 0.9)
    for name, start, end in (("Early", 0.8, 0.85), ("Late", 0.6, 0.99)):
        for step in range(steps):
            alpha = step / (steps - 1)
            series = f"Tree + {name}(alpha = sweep)"
            built.variant(f"{name}(alpha = {alpha:g})", series=series, sweep={"alpha": alpha})
            built.point(start + alpha * (end - start), 0.88 - alpha / 10)
    return built


HOSTILE = (
    "<script>document.title='hit'</script><img src=x onerror=\"document.title='hit'\">"
    " [bold red]x[/] [/oops] :smile: $\\frac{$ {{ 7*7 }} \x1b[2J\x07\u202e\n漢"
)


def hostile():
    """Hostile text in every field that a user can fill."""
    text = HOSTILE
    built = Built(
        study=text,
        description=text,
        dataset=text,
        label=text,
        favorable=text,
        protect=[text],
        features=[text],
        warnings=[text],
        failures=[text],
        imputed={text: 3},
        about=dict.fromkeys(["outcome", "tool", "owner", "use"], text),
    )
    built.results["provenance"]["model"] |= {"name": text, "text": f"// {text}\n</pre>{text}"}
    built.results["proxies"].append(
        {"study": text, "attribute": text, "feature": text, "strength": 1}
    )
    for index, mitigation in enumerate([None, f"A({text})", f"B({text})"]):
        sweep = {text: f"{index}{text}"} if mitigation else {}
        flags = [{"code": "odd", "message": text}]
        built.variant(
            mitigation, classifier=text, sweep=sweep, series=text, flags=flags, selected=index == 2
        )
        built.measure("accuracy", 0.8 - index / 10).measure(
            IMPACT, 0.6 + index / 10, attribute=text
        )
        built.group(text, "unprivileged", 0.3, attribute=text, impact_ratio=0.6)
        built.group("other", "privileged", 0.5, attribute=text, impact_ratio=1.0, highest=True)
        built.add("details", title=text, text=text, bars="n", records=[{text: text, "n": 1}])
    return built.variant(f"C({text})", classifier=text, status="failed", reason=text)
