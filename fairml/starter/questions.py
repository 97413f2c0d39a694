"""Asks for whatever the command's options left open."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairml.errors import FairMLError
from fairml.names import fold, listed, quoted
from fairml.spec import Decisions, Label, Protected
from fairml.starter.answers import (
    HARMS,
    STAGES,
    Answers,
    Harm,
    column_and_test,
    columns_of,
    decisions_of,
    estimated_of,
    known_values,
    label_of,
    protected_of,
    stages_of,
)
from fairml.starter.asking import Asker
from fairml.starter.patterns import (
    find_counts,
    find_dates,
    find_probabilities,
    find_unit,
    periods_for,
)
from fairml.starter.profile import Column, Profile
from fairml.starter.suspects import Suspects


@dataclass(frozen=True, kw_only=True)
class Given:
    """The answers that the command's options hold. None leaves one open."""

    label: str | None = None
    favorable: str | None = None
    protected: Sequence[str] = ()
    harm: str | None = None
    stages: str | None = None
    prediction: str | None = None
    frequency: str | None = None
    out_of: str | None = None
    unit: str | None = None
    text: str | None = None
    controls: str | None = None
    over: str | None = None
    drop: str | None = None
    keep: str | None = None


@dataclass
class Interview:
    profile: Profile
    ask: Asker

    def answers(self, given: Given) -> Answers:
        stages = given.stages
        auditing = [f"--{name}" for name in ("prediction", "over") if getattr(given, name)]
        if "--prediction" in auditing and stages_of(stages := stages or "none"):
            raise FairMLError("--prediction audits existing decisions, so --stages must be none.")
        answers = Answers(label=None, protected=(), harm="selection", stages=())
        if given.label is not None or not given.prediction:
            answers = self._label(answers, given)
        answers = replace(answers, protected=self._protected(given.protected))
        if answers.label and answers.task == "binary":
            question = "Which harm matters most?"
            harm = self.ask.choose(given.harm, "--harm", question, HARMS, "selection", _harm_of)
            answers = replace(answers, harm=harm)
        elif given.harm is not None and _harm_of(given.harm) != answers.harm:
            raise FairMLError(f"--harm {given.harm} needs a label with a favourable value.")
        answers = self._frequency(answers, given)
        counted = answers.frequency or (answers.label and answers.label.out_of)
        default = "none" if counted or auditing or given.controls else "data,training"
        question = "What may change? Give one or more."
        changes = self.ask.choose(stages, "--stages", question, STAGES, default, stages_of)
        answers = replace(answers, stages=changes, drop=self._names(given.drop))
        answers = self._experiment(answers, given) if changes else self._audit(answers, given)
        if given.unit is None and changes and (unit := find_unit(self.profile)):
            return replace(answers, unit=unit.name)
        return replace(answers, unit=next(iter(self._names(given.unit)), None))

    def known_beforehand(self, suspects: Suspects) -> list[str]:
        """Those of the suspects that are to stay. Nobody vouches for any in a script."""
        question = (
            f"{listed(suspects.columns)} may have been recorded after the outcome. "
            f"{suspects.evidence}\nWhich of them are known when the decision is made? (or all)"
        )

        def read(answer: str) -> list[str]:
            return list(suspects.columns) if fold(answer) == "all" else self._names(answer)

        return self.ask.offer(None, "--keep", question, read, "none")

    def _label(self, answers: Answers, given: Given) -> Answers:
        question = "Which column is the outcome?"
        column = self.ask.get(given.label, "--label", question, self.profile.column)
        if total := self._total(column, given):
            name = total[0] if len(total) == 1 else _unused(self.profile, "people")
            summed = total if len(total) > 1 else ()
            return replace(answers, label=Label(column.name, out_of=name), summed=summed)
        question = (
            f"Which of its values is favourable to the person?{_choices(column, column.values)}\n"
            "(a value, a comparison such as >= 10, multiclass or continuous)"
        )
        label = self.ask.get(
            given.favorable, "--favorable", question, lambda a: label_of(column, a)
        )
        return replace(answers, label=label)

    def _total(self, label: Column, given: Given) -> list[str]:
        """The columns that add up to the people of whom the label counts the favoured."""

        def read(answer: str) -> list[str]:
            return self._names(answer if self.profile.has(answer) else answer.replace("+", ","))

        if given.out_of is not None:
            return read(given.out_of)
        if given.favorable is not None or given.frequency is not None:
            return []
        groups = [answer.partition("=")[0] for answer in given.protected]
        counts = find_counts(
            self.profile, [c.name for c in self.profile.columns if c.name in groups]
        )
        if not counts or label not in counts.columns or len(counts.columns) < 2:
            return []
        question = (
            f"Does {quoted(label.name)} count the people with the favourable outcome? Then name "
            "the column that counts them all, or a sum such as hired+rejected. If not, say none."
        )
        return self.ask.offer(
            None, "--out-of", question, read, "+".join(counts.total(label)) or None
        )

    def _frequency(self, answers: Answers, given: Given) -> Answers:
        """Counts that went unnoticed would make each line one person, whatever its size."""
        if answers.label and answers.label.out_of:
            return answers
        named = [one.column for one in (answers.label, *answers.protected) if one]
        if given.prediction:
            named.append(column_and_test(self.profile, given.prediction)[0].name)
        counts = find_counts(self.profile, named)
        if given.frequency is None and not counts:
            return answers
        likely = counts and counts.frequency()
        columns = listed(column.name for column in counts.columns) if counts else ""
        question = (
            "No two lines are of the same kind, as in a table of counts. Which column says how "
            f"many people each stands for? {columns}\n(or none, if each line is one person)"
        )
        default = likely.name if likely else None
        found = self.ask.offer(given.frequency, "--frequency", question, self._names, default)
        return replace(answers, frequency=next(iter(found), None))

    def _experiment(self, answers: Answers, given: Given) -> Answers:
        if given.over:
            raise FairMLError("--over is for audits, so --stages must be none.")
        texts = [c.name for c in self.profile.columns if c.kind == "prose"]
        texts = [name for name in texts if name not in answers.drop]
        if given.text is not None:
            texts = self._names(given.text)
        elif texts:
            question = "Which columns of free text are written before the outcome, and may be used?"
            texts = self.ask.offer(None, "--text", question, self._names, ",".join(texts))
        keep, controls = self._names(given.keep), self._names(given.controls)
        return replace(answers, texts=texts, keep=keep, controls=controls)

    def _audit(self, answers: Answers, given: Given) -> Answers:
        def decisions(answer: str) -> Decisions:
            return decisions_of(*column_and_test(self.profile, answer), answers.task)

        if given.prediction or answers.harm != "selection":
            question = "Which decisions are to be audited? (as in approved=yes or score>=0.5)"
            found = self.ask.get(given.prediction, "--prediction", question, decisions)
            answers = replace(answers, prediction=found)
        controls, over = self._names(given.controls), columns_of(self.profile, given.over or "")
        sided = all(one.privileged and not one.probabilities for one in answers.protected)
        if given.controls is None and sided and answers.task != "multiclass":
            question = "Which columns are legitimate reasons for a gap, to be allowed for?"
            controls = self.ask.offer(None, "--controls", question, self._names, "none")
        if given.over is None and (dates := find_dates(self.profile)):
            question = f"Follow the gap over time, by which date? {listed(c.name for c in dates)}"
            over = self.ask.offer(None, "--over", question, self._columns, "none")
        return replace(answers, controls=controls, over=periods_for(over[0]) if over else None)

    def _columns(self, answer: str) -> list[Column]:
        return columns_of(self.profile, answer)

    def _names(self, answer: str | None) -> list[str]:
        """A column that is only dropped need not be readable."""
        asked = [answer] if self.profile.has(answer or "") else (answer or "").split(",")
        known = {fold(column.name): column.name for column in self.profile.columns}
        names = (name for name in asked if name and (fold(name) != "none" or "none" in known))
        return [known.get(fold(name)) or self.profile.column(name).name for name in names]

    def _protected(self, given: Sequence[str]) -> list[Protected]:
        def read(answer: str) -> Protected:
            estimated = estimated_of(self.profile, answer)
            return estimated or protected_of(*column_and_test(self.profile, answer))

        def read_all(text: str) -> list[Protected | Column]:
            answers = text.split(",")
            return [estimated_of(self.profile, one) or self.profile.column(one) for one in answers]

        if given:
            return list(map(read, given))
        question = "Which columns are protected? (with commas between them)"
        for groups in find_probabilities(self.profile):
            question += (
                f"\n{listed(groups.values())} look like probabilities of groups. "
                "To use them, name that of the privileged group."
            )
        chosen = self.ask.get(None, "--protected", question, read_all)
        return [one if isinstance(one, Protected) else self._privileged(one) for one in chosen]

    def _privileged(self, column: Column) -> Protected:
        hints = ["a value"] if column.values or column.kind != "number" else []
        if column.kind == "number":
            hints.append("a comparison such as >= 25, a range such as 25..60")
        if column.values or column.kind != "number":
            hints.append("or nothing to compare all groups")
        question = (
            f"Who is privileged by {quoted(column.name)}?{_choices(column, known_values(column))}"
        )
        question += f"\n({', '.join(hints)})"
        return self.ask.get(None, "--protected", question, lambda a: protected_of(column, a), "")


def _unused(profile: Profile, name: str) -> str:
    return _unused(profile, f"all_{name}") if profile.has(name) else name


def _choices(column: Column, values: Sequence[str]) -> str:
    if values:
        return f" {listed(values)}"
    return f" It runs from {' to '.join(column.span)}." if column.span else ""


def _harm_of(answer: str) -> Harm:
    for harm in HARMS:
        if harm == fold(answer):
            return harm
    raise FairMLError(f"{quoted(answer)} is not one of the harms {listed(HARMS)}.")
