"""Turns textX's objects into the frozen model. There is one method for each rule of the grammar."""

import re
from collections.abc import Sequence
from typing import Any

from fairml.language import expressions as ex
from fairml.language import model
from fairml.language.constants import (
    as_share,
    read_keyword,
    read_name,
    read_number,
    read_path,
    read_text,
)
from fairml.language.spans import Document, Span

_FIRST_WORD = re.compile(r"\w+")


def to_model(tree: Any, document: Document, gaps: Sequence[int]) -> model.Model:
    """`gaps` are the offsets at which clauses were left out."""
    # textX gives an empty string for a file without declarations.
    found = _Converter(document, gaps).each(tree.declarations if tree else ())
    return model.Model(
        Span(document, 0, len(document.text)),
        tuple(node for node in found if isinstance(node, model.Import)),
        tuple(node for node in found if isinstance(node, model.Dataset)),
        tuple(node for node in found if isinstance(node, model.Study)),
    )


class _Expressions:
    def __init__(self, document: Document) -> None:
        self.document = document

    def __call__(self, node: Any) -> Any:
        if node is None:
            return None
        span = Span(self.document, node._tx_position, node._tx_position_end)
        return getattr(self, type(node).__name__)(node, span)

    def each(self, nodes: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(map(self, nodes))

    def Name(self, node: Any, span: Span) -> ex.Name:
        return ex.Name(span, read_name(node.text))

    QualifiedName = Column = Pattern = Reference = Name

    def Number(self, node: Any, span: Span) -> ex.Literal:
        return ex.Literal(span, read_number(node.text))

    def Amount(self, node: Any, span: Span) -> ex.Literal:
        number = read_number(node.text)
        return (
            ex.Literal(span, as_share(number), number) if node.percent else ex.Literal(span, number)
        )

    def Text(self, node: Any, span: Span) -> ex.Literal:
        return ex.Literal(span, read_text(node.text))

    def Truth(self, node: Any, span: Span) -> ex.Literal:
        return ex.Literal(span, read_keyword(node.text) == "true")

    def Nothing(self, node: Any, span: Span) -> ex.Literal:
        return ex.Literal(span, None)

    def Options(self, node: Any, span: Span) -> ex.Items:
        return ex.Items(span, self.each(node.items))

    ValueList = Options

    def Function(self, node: Any, span: Span) -> ex.Function:
        return ex.Function(span, node.name.text.lower(), self.each(node.arguments))

    def Group(self, node: Any, span: Span) -> ex.Expression:
        return self(node.expression)

    def Negative(self, node: Any, span: Span) -> ex.Negative:
        return ex.Negative(span, self(node.operand))

    def Sum(self, node: Any, span: Span) -> ex.Expression:
        operands = self.each(node.operands)
        return ex.Arithmetic(span, operands, tuple(node.operators)) if operands[1:] else operands[0]

    Product = Sum

    def Comparison(self, node: Any, span: Span) -> ex.Expression:
        test = self(node.operand)
        if node.operator:
            test = ex.Comparison(span, test, node.operator, self(node.other))
        elif node.missing:
            test = ex.IsMissing(span, test)
        elif node.options:
            test = ex.Membership(span, test, self(node.options))
        elif node.low:
            test = ex.Between(span, test, self(node.low), self(node.high))
        return ex.Not(span, test) if len(node.negations) % 2 else test

    def Conjunction(self, node: Any, span: Span) -> ex.Expression:
        operands = self.each(node.operands)
        return ex.Logical(span, "and", operands) if operands[1:] else operands[0]

    def Disjunction(self, node: Any, span: Span) -> ex.Expression:
        operands = self.each(node.operands)
        return ex.Logical(span, "or", operands) if operands[1:] else operands[0]

    def Conditional(self, node: Any, span: Span) -> ex.Conditional:
        branches = tuple((self(branch.condition), self(branch.value)) for branch in node.branches)
        return ex.Conditional(span, branches, self(node.otherwise))


class _Converter(_Expressions):
    def __init__(self, document: Document, gaps: Sequence[int]) -> None:
        super().__init__(document)
        self.gaps = gaps

    def keyword(self, span: Span) -> ex.Name:
        word = _FIRST_WORD.match(self.document.text, span.start)
        assert word
        text = read_keyword(word[0]).replace("analyse", "analyze")
        return ex.Name(Span(self.document, *word.span()), text)

    def path(self, node: Any) -> ex.Name:
        return ex.Name(self(node).span, read_path(node.text))

    def percent(self, node: Any) -> ex.Literal:
        number = self(node)
        end = self.document.text.index("%", number.span.end) + 1
        return ex.Literal(number.span._replace(end=end), as_share(number.value), number.value)

    def block(self, node: Any, span: Span) -> tuple[Span, ex.Name, tuple[Any, ...], bool]:
        complete = not any(span.start <= gap < span.end for gap in self.gaps)
        return span, self(node.name), self.each(node.clauses), complete

    def Import(self, node: Any, span: Span) -> model.Import:
        target = self.path(node.path) if node.path else self(node.module)
        return model.Import(span, target, is_file=bool(node.path))

    def Dataset(self, node: Any, span: Span) -> model.Dataset:
        return model.Dataset(*self.block(node, span), self(node.base))

    def Study(self, node: Any, span: Span) -> model.Study:
        kind: Any = read_keyword(node.kind)
        return model.Study(*self.block(node, span), kind, self(node.dataset))

    def Description(self, node: Any, span: Span) -> model.Description:
        return model.Description(span, ex.Name(span, "description"), self(node.text).value)

    def Source(self, node: Any, span: Span) -> model.Source:
        path, options = self.path(node.path), self.each(node.options)
        return model.Source(
            span, self.keyword(span), path, options, *self.each((node.part, node.key))
        )

    def FittedModel(self, node: Any, span: Span) -> model.FittedModel:
        path = self.path(node.path) if node.path else None
        return model.FittedModel(span, self.keyword(span), self(node.column), path)

    def FreeText(self, node: Any, span: Span) -> model.FreeText:
        embed = self.path(node.embed) if node.embed else None
        return model.FreeText(span, self.keyword(span), self.each(node.columns), embed)

    def Part(self, node: Any, span: Span) -> ex.Name:
        return ex.Name(span, read_keyword(node.text))

    def Columns(self, node: Any, span: Span) -> model.Names:
        return model.Names(span, self.keyword(span), self.each(node.columns))

    Selection = Controls = Columns

    def Role(self, node: Any, span: Span) -> model.Names:
        return model.Names(span, self.keyword(span), (self(node.column),))

    def Scale(self, node: Any, span: Span) -> model.Names:
        return model.Names(span, self.keyword(span), (self(node.value),))

    def TestOn(self, node: Any, span: Span) -> model.Names:
        return model.Names(span, self.keyword(span), self.each(node.datasets))

    def Missing(self, node: Any, span: Span) -> model.Missing:
        markers, columns = self.each(node.markers), self.each(node.columns)
        return model.Missing(span, self.keyword(span), markers, columns)

    def Where(self, node: Any, span: Span) -> model.Where:
        return model.Where(span, self.keyword(span), self(node.condition))

    def Derive(self, node: Any, span: Span) -> model.Derive:
        return model.Derive(span, self.keyword(span), self(node.column), self(node.expression))

    def Label(self, node: Any, span: Span) -> model.Label:
        tasks = {"": "binary", "multiclass": "multiclass", "continuous": "regression"}
        task: Any = tasks[read_keyword(node.task or "")]
        column, favorable, total = self.each((node.column, node.favorable, node.total))
        return model.Label(span, self.keyword(span), column, task, favorable, total)

    def Protected(self, node: Any, span: Span) -> model.Protected:
        sides = self(node.privileged), self(node.unprivileged)
        groups = tuple((self(each.group), self(each.column)) for each in node.probabilities)
        return model.Protected(span, self.keyword(span), self(node.column), *sides, groups)

    def Criterion(self, node: Any, span: Span) -> model.Criterion:
        if node.median:
            return model.Criterion(span, "above median", ())
        if node.end:
            end: Any = read_keyword(node.end)
            return model.Criterion(span, end, (self(node.size),))
        if node.low:
            return model.Criterion(span, "between", self.each((node.low, node.high)))
        operator: Any = "in" if node.operator in (None, "==") else node.operator
        return model.Criterion(span, operator, self.each(node.values))

    def Split(self, node: Any, span: Span) -> model.Split:
        stages = tuple(
            tuple((self(share.part), self.percent(share.percent)) for share in stage.shares)
            for stage in node.stages
        )
        given = {"stratified": node.stratified, "in order": node.ordered, "by": node.by}
        order: Any = next((order for order in given if given[order]), "shuffled")
        folds, validation, by = self(node.folds), bool(node.validation), self(node.by)
        return model.Split(span, self.keyword(span), stages, folds, validation, order, by)

    def Sample(self, node: Any, span: Span) -> model.Count:
        return model.Count(span, self.keyword(span), self(node.rows), node.balanced)

    def Count(self, node: Any, span: Span) -> model.Count:
        return model.Count(span, self.keyword(span), self(node.value))

    def IgnoreGroups(self, node: Any, span: Span) -> model.Count:
        size = self.percent(node.size) if node.percent else self(node.size)
        return model.Count(span, self.keyword(span), size)

    def Method(self, node: Any, span: Span) -> model.Calls:
        return model.Calls(span, self.keyword(span), (self(node.calls),))

    def Chain(self, node: Any, span: Span) -> model.Calls:
        return model.Calls(span, self.keyword(span), self.each(node.calls))

    Metrics = Chain

    def Require(self, node: Any, span: Span) -> model.Require:
        metric, operator = self(node.metric), node.operator or "in"
        low = self(node.bound if operator[0] in ">=!" else node.low)
        high = self(node.bound if operator[0] in "<=!" else node.high)
        between = Span(self.document, metric.span.end, (low or high).span.start)
        start = between.start + max(between.text.lower().rfind(operator), 0)
        named = ex.Name(Span(self.document, start, start + len(operator)), operator)
        confident = bool(node.confidence)
        return model.Require(span, self.keyword(span), metric, named, low, high, confident)

    def Baseline(self, node: Any, span: Span) -> model.Baseline:
        sign = -1 if node.sign == "-" else 1
        return model.Baseline(span, self(node.factor), sign, self(node.offset))

    def Select(self, node: Any, span: Span) -> model.Select:
        return model.Select(span, self.keyword(span), self(node.goal))

    def Goal(self, node: Any, span: Span) -> model.Goal:
        direction: Any = read_keyword(node.direction)
        return model.Goal(span, direction, self(node.metric), self(node.gap))

    def Protect(self, node: Any, span: Span) -> model.Protect:
        groupings = tuple(self.each(grouping.columns) for grouping in node.groupings)
        return model.Protect(span, self.keyword(span), groupings)

    def Prediction(self, node: Any, span: Span) -> model.Prediction:
        parts = self.each((node.column, node.favorable, node.among))
        return model.Prediction(span, self.keyword(span), *parts)

    def Threshold(self, node: Any, span: Span) -> model.Threshold:
        value, rate, goal, over = self.each((node.value, node.rate, node.goal, node.over))
        return model.Threshold(span, self.keyword(span), value, rate, goal, over, node.shared)

    def Forbid(self, node: Any, span: Span) -> model.Forbid:
        what: Any = read_keyword(node.what)
        return model.Forbid(span, self.keyword(span), what)

    def Over(self, node: Any, span: Span) -> model.Over:
        period: Any = read_keyword(node.period) if node.period else None
        return model.Over(span, self.keyword(span), self(node.column), period)

    def About(self, node: Any, span: Span) -> model.About:
        return model.About(span, self.keyword(span), self.each(node.entries))

    def Call(self, node: Any, span: Span) -> model.Call:
        return model.Call(span, self(node.name), self.each(node.arguments))

    def Argument(self, node: Any, span: Span) -> model.Argument:
        return model.Argument(span, self(node.name), self(node.value))

    def Pairs(self, node: Any, span: Span) -> model.Pairs:
        return model.Pairs(span, tuple((self(pair.key), self(pair.value)) for pair in node.pairs))

    def Sweep(self, node: Any, span: Span) -> model.Sweep:
        return model.Sweep(span, self(node.series))

    def Range(self, node: Any, span: Span) -> model.Range:
        return model.Range(span, *self.each((node.start, node.stop, node.step, node.count)))
