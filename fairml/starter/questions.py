"""Asks for whatever the command's options left open."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import click

from fairml.data import Label, Protected
from fairml.errors import FairMLError
from fairml.names import fold, listed, quoted
from fairml.starter.answers import (
    HARMS,
    STAGES,
    Answers,
    Harm,
    column_and_test,
    condition_of,
    label_of,
    protected_of,
    stages_of,
)
from fairml.starter.profile import Column, Profile

T = TypeVar("T")


@dataclass
class Interview:
    profile: Profile
    # Questions that have a default are asked only of someone who is there.
    attended: bool
    # It is called before the first question.
    introduce: Callable[[], None] | None = None

    def answers(
        self,
        label: str | None,
        favorable: str | None,
        protected: Sequence[str],
        harm: str | None,
        stages: str | None,
        prediction: str | None,
    ) -> Answers:
        if prediction is not None and stages_of(stages := stages or "none"):
            raise FairMLError("--prediction audits existing decisions, so --stages must be none.")
        outcome = None if label is None and prediction else self._label(label, favorable)
        groups = self._protected(protected)
        binary = outcome is None or outcome.task == "binary"
        question = "Which harm matters most?"
        chosen: Harm = "selection"
        if outcome and binary:
            chosen = self._choose(harm, "--harm", question, HARMS, "selection", _harm_of)
        elif harm is not None and _harm_of(harm) != chosen:
            raise FairMLError(f"--harm {harm} needs a label with a favourable value.")
        question = "What may change? Give one or more."
        changes = self._choose(stages, "--stages", question, STAGES, "data,training", stages_of)
        decisions = None
        if not changes and (prediction or chosen != "selection"):
            question = "Which decisions are to be audited? (as in approved=yes or score>=0.5)"
            decisions = self._get(prediction, "--prediction", question, self._prediction)
        return Answers(
            label=outcome, protected=groups, harm=chosen, stages=changes, prediction=decisions
        )

    def _label(self, name: str | None, favorable: str | None) -> Label:
        column = self._get(name, "--label", "Which column is the outcome?", self.profile.column)
        question = (
            f"Which of its values is favourable to the person?{_choices(column)}\n"
            "(a value, a comparison such as >= 10, multiclass or continuous)"
        )
        return self._get(favorable, "--favorable", question, lambda text: label_of(column, text))

    def _protected(self, given: Sequence[str]) -> list[Protected]:
        if given:
            return [protected_of(*column_and_test(self.profile, answer)) for answer in given]
        question = "Which columns are protected? (with commas between them)"
        columns = self._get(
            None, "--protected", question, lambda text: [*map(self.profile.column, text.split(","))]
        )
        return [self._privileged(column) for column in columns]

    def _privileged(self, column: Column) -> Protected:
        hints = ["a value"] if column.values or column.kind != "number" else []
        if column.kind == "number":
            hints.append("a comparison such as >= 25, a range such as 25..60")
        if column.values or column.kind != "number":
            hints.append("or nothing to compare all groups")
        question = f"Who is privileged by {quoted(column.name)}?{_choices(column)}"
        question += f"\n({', '.join(hints)})"
        return self._get(None, "--protected", question, lambda a: protected_of(column, a), "")

    def _prediction(self, answer: str) -> Label:
        column, test = column_and_test(self.profile, answer)
        if not test:
            raise FairMLError(f'Say what is favourable, as in "{column.name}=yes" or ">=0.5".')
        return Label(column.name, condition_of(column, test))

    def _choose(
        self,
        given: str | None,
        flag: str,
        question: str,
        options: Mapping[str, str] | Mapping[Harm, str],
        default: str,
        read: Callable[[str], T],
    ) -> T:
        if given is None and not self.attended:
            return read(default)
        menu = "".join(f"\n  {name:<12} {meaning}" for name, meaning in options.items())
        return self._get(given, flag, question + menu, read, default)

    def _get(
        self,
        given: str | None,
        flag: str,
        question: str,
        read: Callable[[str], T],
        default: str | None = None,
    ) -> T:
        if given is not None:
            return read(given)
        if self.introduce:
            self.introduce()
            self.introduce = None
        click.echo(f"\n{question}")
        self.attended = True
        while True:
            try:
                return read(
                    click.prompt("", default, prompt_suffix="> ", show_default=bool(default))
                )
            except FairMLError as error:
                click.echo(str(error))
            except click.Abort as abort:
                if not isinstance(abort.__context__, EOFError):
                    raise
                click.echo()
                raise FairMLError(f"No answer was given. Give one with {flag}.") from None


def _choices(column: Column) -> str:
    if column.values:
        return f" {listed(column.values)}"
    return f" It runs from {' to '.join(column.span)}." if column.span else ""


def _harm_of(answer: str) -> Harm:
    for harm in HARMS:
        if harm == fold(answer):
            return harm
    raise FairMLError(f"{quoted(answer)} is not one of the harms {listed(HARMS)}.")
