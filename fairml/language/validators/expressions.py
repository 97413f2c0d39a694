"""Works out the type of an expression, and reports the parts that cannot go together."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import pairwise

from fairml.language import expressions as ex
from fairml.language import limits
from fairml.language.constants import write_name
from fairml.language.diagnostics import Diagnostics
from fairml.language.expressions import Type
from fairml.language.validators.arguments import check_rising
from fairml.language.validators.columns import Columns
from fairml.language.values import is_number
from fairml.language.wording import as_code
from fairml.names import fold

_BARE_DATE = re.compile(r"(?P<iso>\d{4}-\d\d-\d\d)|\d{4}([-/]\d\d?){2}|(\d\d?[-/]){2}\d{4}")

# Each function's least and most arguments, and an example.
FUNCTIONS = {
    "abs": (1, 1, "abs(balance)"),
    "floor": (1, 1, "floor(age / 10)"),
    "log": (1, 1, "log(income)"),
    "min": (2, limits.EXPRESSION_PARTS, "min(age, 70)"),
    "max": (2, limits.EXPRESSION_PARTS, "max(balance, 0)"),
    "bin": (2, 2, "bin(age, [25, 45])"),
    "date": (1, 1, 'date("2024-01-31")'),
}


def type_of_constant(value: ex.Scalar) -> Type:
    if value is None:
        return None
    return "a number" if is_number(value) else "text" if isinstance(value, str) else "a condition"


def _is_date(node: ex.Node) -> bool:
    if not (isinstance(node, ex.Literal) and isinstance(node.value, str)):
        return False
    try:
        return datetime.fromisoformat(node.value).tzinfo is None and "-" in node.value
    except ValueError:
        return False


def _is_constant(node: ex.Node) -> bool:
    return isinstance(node, ex.Literal) or (isinstance(node, ex.Function) and node.name == "date")


class Typing:
    def __init__(
        self, derived: Mapping[str, Type], columns: Columns, diagnostics: Diagnostics
    ) -> None:
        self.derived, self.columns, self.diagnostics = derived, columns, diagnostics

    def check(self, expression: ex.Expression, wanted: Type = None) -> Type:
        parts = list(expression.walk())
        divisions = sum(p.operators.count("/") for p in parts if isinstance(p, ex.Arithmetic))
        if len(parts) > limits.EXPRESSION_PARTS or divisions > limits.DIVISIONS:
            message = (
                f"An expression can have at most {limits.EXPRESSION_PARTS:,} parts "
                f"and {limits.DIVISIONS} divisions."
            )
            self.diagnostics.error("limit", expression.span, message, "Split it with `derive`.")
            return None
        return self._expect(expression, wanted) if wanted else self._type(expression)

    def _error(self, node: ex.Node, message: str, fix: str, edit: str | None = None) -> None:
        self.diagnostics.error("wrong-type", node.span, message, fix, edit=edit)

    def _expect(self, node: ex.Expression, *wanted: Type) -> Type:
        found = self._type(node)
        if found is None or found in wanted:
            return found
        if found == "a condition" and "a number" in wanted:
            return "a number"
        message = f"Expected {wanted[0]}, but this is {found}."
        if "a date" in wanted and _is_date(node):
            edit = f"date({node.span.text})"
            self._error(node, "Text has no order; a date has.", f"Write {as_code(edit)}.", edit)
        elif isinstance(node, ex.Literal) and isinstance(node.value, str):
            self._report_text(node, message)
        elif wanted[0] == "a condition":
            self._error(node, message, "Compare it with something, as in `income > 0`.")
        else:
            self._error(node, message, f"Use {wanted[0]} here, or change the other parts to match.")
        return None

    def _report_text(self, node: ex.Literal, message: str) -> None:
        text = str(node.value)
        if text.replace(".", "", 1).isdecimal():
            self._error(node, message, "Write a number without quotes.", text)
        else:
            name = write_name(text)
            edit = None if name.startswith('"') else name
            self._error(node, message, "If it is a column, use backticks or no quotes.", edit)

    def _type(self, node: ex.Expression) -> Type:
        match node:
            case ex.Literal():
                return type_of_constant(node.value)
            case ex.Name():
                self.columns.check(node)
                return self.derived.get(fold(node.text))
            case ex.Items():
                self._error(node, "A list cannot stand here.", "Use it after `in`, or in `bin`.")
                return None
            case ex.Function():
                return self._function(node)
            case ex.Negative():
                self._expect(node.operand, "a number")
                return "a number"
            case ex.Arithmetic():
                return self._arithmetic(node)
            case ex.Conditional():
                for condition, _ in node.branches:
                    self._expect(condition, "a condition")
                return self._common([*(value for _, value in node.branches), node.otherwise])
            case ex.Comparison():
                self._compare(node.left, [node.right], ordered=node.operator not in ("==", "!="))
            case ex.Between():
                self._between(node)
            case ex.Membership():
                self._membership(node)
            case ex.IsMissing():
                self._type(node.operand)
            case ex.Not():
                self._expect(node.operand, "a condition")
            case ex.Logical():
                for operand in node.operands:
                    self._expect(operand, "a condition")
        return "a condition"

    def _common(self, nodes: Sequence[ex.Expression], *allowed: Type) -> Type:
        """The one type that all the nodes must have."""
        common = None
        for node in nodes:
            # True counts as 1 and false as 0.
            wanted = (common, *["a number"] * (common == "a condition")) if common else allowed
            found = self._expect(node, *wanted) if wanted else self._type(node)
            common = "a number" if found == "a number" else common or found
        return common

    def _arithmetic(self, node: ex.Arithmetic) -> Type:
        if self.columns.in_files(node.span.text) and set(node.operators) <= {"-", "/"}:
            edit = f"`{node.span.text}`"
            message = "This is read as arithmetic, but it is the name of a column."
            self.diagnostics.error(
                "unknown-column", node.span, message, "Add backticks.", edit=edit
            )
            return None
        if bare := _BARE_DATE.fullmatch(node.span.text):
            dated = f'date("{bare["iso"]}")' if bare["iso"] else None
            fix = f"Write `{dated}`." if dated else f"Write it like `{FUNCTIONS['date'][2]}`."
            self._error(node, "This is read as arithmetic, but it looks like a date.", fix, dated)
            return None
        # One date minus another is a number of days.
        dates = 2 if node.operators[0] == "-" else 0
        self._common(node.operands[:dates], "a number", "a date")
        for operand in node.operands[dates:]:
            self._expect(operand, "a number")
        return "a number"

    def _compare(
        self, left: ex.Expression, others: Sequence[ex.Expression], *, ordered: bool
    ) -> None:
        nodes = [left, *others]
        for node in nodes:
            if isinstance(node, ex.Literal) and node.value is None:
                message = "A comparison with `none` is never true."
                self._error(node, message, "Use `is missing` or `is not missing`.")
        if isinstance(left, ex.Literal) and isinstance(left.value, str):
            if all(map(_is_constant, others)):
                self._report_text(left, "This compares constants, so it says nothing about a row.")
                return
        elif isinstance(left, ex.Name) and not ordered:
            self.columns.check_values(left, others)
        self._common(nodes, *(("a number", "a date") if ordered else ()))

    def _between(self, node: ex.Between) -> None:
        self._compare(node.operand, [node.low, node.high], ordered=True)
        ends = [end for end in (node.low, node.high) if isinstance(end, ex.Literal)]
        if len(ends) == 2 and all(is_number(end.value) for end in ends):
            check_rising(ends[0], ends[1], self.diagnostics)

    def _membership(self, node: ex.Membership) -> None:
        options = node.options.items
        for option in options:
            if isinstance(option, ex.Name):
                edit = f'"{option.text}"'
                self._error(option, "A list holds values, not columns.", f"Write `{edit}`.", edit)
            elif not _is_constant(option):
                self._error(option, "A list holds plain values.", "Use `==` and `or` instead.")
        self._compare(node.operand, list(filter(_is_constant, options)), ordered=False)

    def _function(self, node: ex.Function) -> Type:
        arguments = node.arguments
        if node.name not in FUNCTIONS:
            span = node.span._replace(end=node.span.start + len(node.name))
            message = f"There is no function {as_code(node.name)}."
            self.diagnostics.unknown(
                "unknown-function", ex.Name(span, node.name), message, FUNCTIONS
            )
            for column in ex.columns_in(node):
                self.columns.check(column)
            return None
        least, most, example = FUNCTIONS[node.name]
        fix = f"Write it like `{example}`."
        if not least <= len(arguments) <= most:
            wanted = f"{least} argument{'s' * (least > 1)}{' or more' * (most > least)}"
            self._error(node, f"`{node.name}` takes {wanted}, not {len(arguments)}.", fix)
            return None
        if node.name == "date":
            if not _is_date(arguments[0]):
                self._error(
                    arguments[0],
                    "This is no date; a date is text that gives year, month and day.",
                    fix,
                )
            return "a date"
        if node.name == "bin":
            self._expect(arguments[0], "a number")
            if not _are_edges(arguments[1]):
                self._error(arguments[1], "The edges must be a list of rising numbers.", fix)
            return "text"
        if node.name in ("min", "max"):
            return self._common(arguments, "a number", "a date")
        self._expect(arguments[0], "a number")
        return "a number"


def _are_edges(node: ex.Expression) -> bool:
    if not isinstance(node, ex.Items):
        return False
    edges = [item.value for item in node.items if isinstance(item, ex.Literal)]
    numbers = list(filter(is_number, edges))
    return len(numbers) == len(node.items) and all(low < high for low, high in pairwise(numbers))
