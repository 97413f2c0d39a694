"""Writes the metamodel, from the grammar, as an Ecore file and as diagrams in docs/metamodel/.

Run `python tools/metamodel.py` after changing the grammar. It needs pyecore and Graphviz.
"""

import hashlib
import re
import subprocess
from pathlib import Path
from typing import Any

from pyecore import ecore
from pyecore.resources import URI, ResourceSet
from textx.const import RULE_ABSTRACT, RULE_MATCH

from fairml.language.metamodel import metamodel
from fairml.language.roles import expressions_of

FOLDER = Path(__file__).parents[1] / "docs" / "metamodel"
# Each diagram shows the rules from this one up to the first of the next diagram.
DIAGRAMS = {
    "model": "Model",
    "dataset": "DatasetClause",
    "study": "StudyClause",
    "calls": "Call",
    "expressions": "Expression",
    "constants": "Constant",
}


def rules() -> list[Any]:
    """textX's classes, in the grammar's order. A match rule gives text, not an object."""
    namespace = metamodel().namespaces["fairml"]
    return [rule for rule in namespace.values() if rule._tx_type != RULE_MATCH]


def package() -> ecore.EPackage:
    classes = {
        rule.__name__: ecore.EClass(rule.__name__, abstract=rule._tx_type == RULE_ABSTRACT)
        for rule in rules()
    }
    result = ecore.EPackage("fairml", nsURI="urn:fairml", nsPrefix="fairml")
    for rule in rules():
        eclass = classes[rule.__name__]
        result.eClassifiers.append(eclass)
        for child in rule._tx_inh_by:
            classes[child.__name__].eSuperTypes.append(eclass)
        for attribute in rule._tx_attrs.values():
            targets = [classes[name] for name in _assigned(rule, attribute.name) if name in classes]
            if targets[1:]:
                targets = [_supertype(targets)]
                result.eClassifiers.extend(targets)
            eclass.eStructuralFeatures.append(_feature(attribute, *targets))
    return result


def _assigned(rule: Any, attribute: str) -> list[str]:
    """The rules whose results the attribute can hold. textX itself keeps just one, or OBJECT."""
    parts = (part for part in expressions_of(rule) if getattr(part, "_attr_name", "") == attribute)
    return sorted({part.nodes[0].rule_name for part in parts})


def _supertype(classes: list[ecore.EClass]) -> ecore.EClass:
    either = ecore.EClass("Or".join(eclass.name for eclass in classes), abstract=True)
    for eclass in classes:
        eclass.eSuperTypes.append(either)
    return either


def _feature(attribute: Any, target: ecore.EClass | None = None) -> ecore.EStructuralFeature:
    # No lower bound is given: textX reports "1" also for what is optional or one of several.
    upper = -1 if "*" in attribute.mult else 1
    if attribute.bool_assignment:
        return ecore.EAttribute(attribute.name, ecore.EBoolean)
    if target:
        return ecore.EReference(attribute.name, target, upper=upper, containment=True)
    return ecore.EAttribute(attribute.name, ecore.EString, upper=upper, unique=upper == 1)


def write_ecore(path: Path) -> None:
    resource = ResourceSet().create_resource(URI(str(path)))
    resource.append(package())
    resource.save()


def diagrams() -> dict[str, str]:
    """Graphviz source by the diagram's name."""
    names = {first: name for name, first in DIAGRAMS.items()}
    shown: dict[str, list[ecore.EClass]] = {}
    for eclass in package().eClassifiers:
        if eclass.name in names:
            classes = shown[names[eclass.name]] = []
        classes.append(eclass)
    return {name: _dot(classes) for name, classes in shown.items()}


def _dot(classes: list[ecore.EClass]) -> str:
    lines = [
        "rankdir=LR nodesep=0.12 ranksep=0.5",
        "node [shape=box style=dashed height=0.25 fontname=Helvetica fontsize=11]",
        "edge [fontname=Helvetica fontsize=10 dir=back]",
    ]
    for eclass in classes:
        lines.append(f'"{eclass.name}" [shape=plain style=solid label=<{_box(eclass)}>]')
        lines += [
            f'"{eclass.name}" -> "{child.name}" [arrowtail=empty weight=9]'
            for child in eclass.ePackage.eClassifiers
            if eclass in child.eSuperTypes
        ]
        parts = dict.fromkeys(feature.eType for feature in eclass.eStructuralFeatures)
        lines += [
            f'"{eclass.name}" -> "{part.name}" [arrowtail=diamond]'
            for part in parts
            if part in classes
        ]
    return "\n".join(["digraph {", *lines, "}"])


def _box(eclass: ecore.EClass) -> str:
    title = f"<i>{eclass.name}</i>" if eclass.abstract else f"<b>{eclass.name}</b>"
    features = "".join(
        f"{feature.name}: {re.sub('^E(?=String|Boolean)', '', feature.eType.name)}"
        f'{" [*]" if feature.many else ""}<br align="left"/>'
        for feature in eclass.eStructuralFeatures
    )
    rows = f'<tr><td bgcolor="#e4edf8">{title}</td></tr>'
    rows += f'<tr><td align="left">{features}</td></tr>' if features else ""
    return f'<table border="0" cellborder="1" cellspacing="0" cellpadding="3">{rows}</table>'


def fingerprint(dot: str) -> str:
    """Kept in each picture, so that a test without Graphviz can tell whether it is current."""
    return "source_" + hashlib.sha256(dot.encode()).hexdigest()[:16]


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    write_ecore(FOLDER / "fairml.ecore")
    for name, dot in diagrams().items():
        command = ["dot", "-Tsvg", f"-Gid={fingerprint(dot)}", "-o", str(FOLDER / f"{name}.svg")]
        subprocess.run(command, input=dot.encode(), check=True)


if __name__ == "__main__":
    main()
