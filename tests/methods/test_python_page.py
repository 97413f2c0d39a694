import re

from support import ROOT


def test_the_examples_of_the_python_page_run_and_do_what_it_says():
    page = (ROOT / "docs" / "python-methods.md").read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert not names["selector"].scores_["kept"]["proxy"]
    assert abs(names["bayes"].discrimination_) < 0.02
    assert names["search"].within_bounds_
    assert names["fair"].report_.within_bounds
    by_sex = [names["approved"][names["sex"] == sex].mean() for sex in "fm"]
    plain = names["LogisticRegression"]().fit(names["X"], names["y"]).predict(names["X"])
    before = [plain[names["sex"] == sex].mean() for sex in "fm"]
    assert by_sex[0] / by_sex[1] > before[0] / before[1] + 0.1
    assert names["shortlisted"].sum() == 600
