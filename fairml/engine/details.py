"""Tables from methods and analyses, as records."""

import json
import warnings

from fairml.fits.fitting import describe_failure
from fairml.notes import Subject, Table
from fairml.process.threads import one_thread
from fairml.results import DetailTable
from fairml.spec.clauses import spell_call
from fairml.spec.study import Study


def detail_table(table: Table) -> DetailTable:
    # pandas turns NumPy's numbers into JSON's, and NaN into null.
    text = table.frame.to_json(orient="records", date_format="iso", double_precision=15)
    return {
        "title": table.title,
        "text": table.text,
        "bars": table.bars,
        "kind": table.kind,
        "records": json.loads(text),
    }


def run_analyses(study: Study, subject: Subject) -> tuple[list[DetailTable], list[str]]:
    """The tables of the study's analyses, and a sentence for each one that failed."""
    records, failures = [], []
    for step in study.analyses:
        if step.function is None:
            continue
        try:
            with warnings.catch_warnings(action="ignore"), one_thread():
                records += [detail_table(t) for t in step.function(subject, **step.arguments)]
        except Exception as error:
            name = spell_call(step.name, step.arguments)
            failures.append(f"The analysis {name} failed. {describe_failure(error, [step])}")
    return records, failures
