import pytest
from following import followed

from fairml.language import check_text
from fairml.language.rendering import render_all

LOANS = """\
id,sex,race,age,income,hours-per-week,region,survey,score,grade,decision
1,male,white,23,1800,40,north,1.5,0.31,a,approved
2,female,black,41,2500,38,south,0.5,0.72,b,refused
3,female,white,35,3100,20,north,1.0,0.55,c,approved
4,male,asian,58,2200,45,south,2.0,0.18,a,refused
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, which holds loans.csv and people.csv."""
    (tmp_path / "loans.csv").write_text(LOANS)
    (tmp_path / "people.csv").write_text("id,faith\n1,none\n2,other\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def model(folder):
    """Writes a model around these clauses, adding those that a dataset needs and they lack."""

    def write(dataset="", study="classifier LogisticRegression", kind="experiment"):
        needed = {
            "source": 'source "loans.csv"',
            "label": 'label decision favorable "approved"',
            "protected": 'protected sex privileged "male"',
        }
        given = [line.split()[0] for line in dataset.splitlines() if line.strip()]
        clauses = [needed[keyword] for keyword in needed if keyword not in given]
        blocks = {
            "dataset loans": [*clauses, *dataset.splitlines()],
            f"{kind} study on loans": study.splitlines(),
        }
        return "".join(
            f"{head} {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"
            for head, lines in blocks.items()
        )

    return write


@pytest.fixture
def diagnose(folder, snapshot):
    """Asserts a model's codes and their snapshot, and that following each fix removes its cause."""

    def check(text, codes):
        found = check_text(text).diagnostics
        shown = render_all(found).replace(str(folder), ".")
        assert [diagnostic.code for diagnostic in found] == codes.split(), shown
        assert shown == snapshot
        for diagnostic in found:
            for edited in followed(diagnostic, text):
                left = check_text(edited).diagnostics
                assert diagnostic.message not in [other.message for other in left], edited
                if diagnostic.replacement:
                    assert len(left) < len(found), render_all(left)
                    assert {one.code for one in left} <= set(codes.split()), render_all(left)
                    continue
                # A model that did not parse has not been checked any further.
                new = [one for one in left if one.message not in [each.message for each in found]]
                unexpected = [
                    one
                    for one in new
                    if one.code == "syntax" or (one.severity == "error" and "syntax" not in codes)
                ]
                assert not unexpected, f"{diagnostic.fix}\n{edited}\n{render_all(unexpected)}"

    return check
