"""A program as a script and as a notebook."""

import json
import re
from typing import Any

from .program import Program
from .walkthrough import opening, steps_of

NOTEBOOK_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def file_stem(program: Program) -> str:
    return f"{program.plan.path.stem}_{program.backend.name}"


def script(program: Program) -> str:
    return program.render("script.py.j2", comment=_comment)


def notebook(program: Program) -> str:
    """Format 4.5, written directly: importing nbformat takes longer than all of generating."""

    def narration(topic: str, subject: Any = None, title: str = "") -> tuple[str, str]:
        about = {"topic": topic, "subject": subject, "title": title}
        return "markdown", program.render("narration.md.j2", md=_md, **about)

    cells = [narration("opening"), ("code", f"{program.imports}\n\nHERE = Path.cwd()")]
    for section in program.sections:
        cells += [narration(section.topic, section.subject, section.title), ("code", section.code)]
    cells += [narration("walkthrough"), ("code", opening(program.plan))]
    for section in program.sections:
        if section.topic == "study":
            for step in steps_of(section.subject, section.variable.lower()):
                cells += [narration(step.topic, step.subject, step.title), ("code", step.code)]
    folder = json.dumps(f"{file_stem(program)}_results")
    cells += [
        narration("report"),
        ("code", "run = walkthrough.finish()\nrun"),
        narration("save"),
        ("code", f"run.save(HERE / {folder})"),
    ]
    document = {
        "cells": [_cell(index, kind, text) for index, (kind, text) in enumerate(cells)],
        "metadata": NOTEBOOK_METADATA,
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(document, indent=1, ensure_ascii=False, sort_keys=True) + "\n"


def _cell(index: int, kind: str, text: str) -> dict[str, Any]:
    source = text.strip().splitlines(keepends=True)
    cell = {"cell_type": kind, "id": f"cell-{index}", "metadata": {}, "source": source}
    return cell | ({"execution_count": None, "outputs": []} if kind == "code" else {})


def _comment(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _md(text: str) -> str:
    """Text that Markdown, HTML and MathJax all leave alone."""
    escaped = re.sub(r"[\\`*_\[\]<>&#|~!=+-]|:(?=/)", lambda m: f"&#{ord(m[0])};", _comment(text))
    # MathJax reads the rendered page, and pairs dollar signs only within one element.
    return escaped.replace("$", "<span>&#36;</span>")
