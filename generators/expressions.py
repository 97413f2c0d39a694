"""The expressions of `where` and `derive` as pandas code over a DataFrame called `table`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from fairml.language import expressions as e
from fairml.language.expressions import Expression, columns_in

_HELPERS = {"min": "fm.least", "max": "fm.greatest", "floor": "fm.floor", "log": "fm.log"}


class Binding(IntEnum):
    """How tightly Python binds a piece of code."""

    COMPARISON = 0
    OR = 1
    AND = 2
    SUM = 3
    PRODUCT = 4
    UNARY = 5
    ATOM = 6


@dataclass(frozen=True)
class Code:
    text: str
    binding: Binding = Binding.ATOM
    # It gives true, false or missing.
    logical: bool = False

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


@dataclass
class ExpressionWriter:
    """It also gathers the columns whose use shows that they must be numbers, or dates."""

    logical_columns: set[str] = field(default_factory=set)
    numbers: dict[str, None] = field(default_factory=dict)
    dates: dict[str, None] = field(default_factory=dict)

    def derivation(self, name: str, node: Expression) -> str:
        code = self._write(node, as_column=True)
        if code.logical:
            self.logical_columns.add(name)
        return f"table[{name!r}] = {code.text}"

    def all_of(self, nodes: Sequence[Expression]) -> str:
        return self._joined(nodes, " & ", Binding.AND).text

    def _write(self, node: Expression, *, as_column: bool = False) -> Code:
        """Code without a column in it gives a single value, unless `as_column` is set."""
        spread = as_column and not columns_in(node)
        match node:
            case e.Name():
                return Code(f"table[{node.text!r}]", logical=node.text in self.logical_columns)
            case e.Literal():
                return _literal(node.value, spread=spread)
            case e.Function():
                return self._function(node, spread=spread)
            case e.Negative():
                operand = self._number(node.operand, as_column=spread)
                return Code(f"-{operand.within(Binding.ATOM)}", Binding.UNARY)
            case e.Arithmetic():
                return self._arithmetic(node, spread=spread)
            case e.Comparison():
                return self._comparison(node.left, node.operator, node.right)
            case e.Membership():
                return self._matches(node.operand, node.options.items)
            case e.Between():
                low = self._comparison(node.operand, ">=", node.low)
                high = self._comparison(node.operand, "<=", node.high)
                return Code(f"({low.text}) & ({high.text})", Binding.AND, logical=True)
            case e.IsMissing():
                return self._missing(node, "isna")
            case e.Not(operand=e.IsMissing() as inner):
                return self._missing(inner, "notna")
            case e.Not():
                return _negated(self._condition(node.operand))
            case e.Logical(operator="and"):
                return self._joined(node.operands, " & ", Binding.AND)
            case e.Logical():
                return self._joined(node.operands, " | ", Binding.OR)
            case e.Conditional():
                return self._conditional(node)
            case e.Items():
                return Code(f"[{', '.join(self._write(item).text for item in node.items)}]")

    def _number(self, node: Expression, *, as_column: bool = False) -> Code:
        """True counts as 1 and false as 0."""
        code = self._write(node, as_column=as_column or _is_constant(node, type(None), bool))
        return Code(f"{code.within(Binding.ATOM)}.astype('Float64')") if code.logical else code

    def _condition(self, node: Expression) -> Code:
        code = self._write(node, as_column=True)
        return code if code.logical else Code(f"fm.truth({code.text})", logical=True)

    def _joined(self, nodes: Sequence[Expression], operator: str, binding: Binding) -> Code:
        conditions = [self._condition(node) for node in nodes]
        if len(conditions) == 1:
            return conditions[0]
        text = operator.join(condition.within(Binding.SUM) for condition in conditions)
        return Code(text, binding, logical=True)

    def _missing(self, node: e.IsMissing, method: str) -> Code:
        operand = self._write(node.operand, as_column=True).within(Binding.ATOM)
        return Code(f"{operand}.{method}()", logical=True)

    def _function(self, node: e.Function, *, spread: bool) -> Code:
        first, *rest = node.arguments
        if node.name == "date":
            text = f"fm.date({self._write(first).text})"
            return Code(_spread(text, "Float64") if spread else text)
        if node.name in ("min", "max"):
            self._note_alike(node.arguments)
        elif node.name != "floor":
            self.numbers.update(_names([first]))
        operand = self._number(first, as_column=spread or node.name == "bin")
        arguments = ", ".join([operand.text, *(self._number(other).text for other in rest)])
        function = "fm.bins" if node.name == "bin" else _HELPERS.get(node.name, "abs")
        return Code(f"{function}({arguments})")

    def _arithmetic(self, node: e.Arithmetic, *, spread: bool) -> Code:
        binding = Binding.SUM if node.operators[0] in "+-" else Binding.PRODUCT
        if binding == Binding.PRODUCT:
            self.numbers.update(_names(node.operands))
        elif node.operators == ("-",) and _is_date(node.operands[1]):
            self.dates.update(_names(node.operands))
        code = self._number(node.operands[0], as_column=spread)
        for operator, operand in zip(node.operators, node.operands[1:], strict=True):
            right = self._number(operand)
            if operator == "/" and not (isinstance(operand, e.Literal) and operand.value):
                code = Code(f"fm.divide({code.text}, {right.text})")
            else:
                text = f"{code.within(binding)} {operator} {right.within(binding + 1)}"
                code = Code(text, binding)
        return code

    def _comparison(self, left: Expression, operator: str, right: Expression) -> Code:
        if operator in ("==", "!="):
            same = self._equality(left, right)
            return same if operator == "==" else _negated(same)
        self._note_alike([left, right])
        first = self._number(left, as_column=not columns_in(right)).within(Binding.SUM)
        second = self._number(right).within(Binding.SUM)
        return Code(f"{first} {operator} {second}", Binding.COMPARISON, logical=True)

    def _equality(self, left: Expression, right: Expression) -> Code:
        for operand, value in ((left, right), (right, left)):
            if _is_constant(value, str, int, float) or _is_date(value):
                return self._matches(operand, [value])
        both = ", ".join(self._write(side, as_column=True).text for side in (left, right))
        return Code(f"fm.equal({both})", logical=True)

    def _matches(self, operand: Expression, options: Sequence[Expression]) -> Code:
        if any(map(_is_date, options)):
            self.dates.update(_names([operand]))
        values = [self._write(one).text for one in options if not _is_constant(one, type(None))]
        column = self._write(operand, as_column=True).text
        return Code(f"fm.matches({', '.join([column, *values])})", logical=True)

    def _conditional(self, node: e.Conditional) -> Code:
        outcomes = [*(value for _, value in node.branches), node.otherwise]
        *values, otherwise = codes = [self._write(outcome) for outcome in outcomes]
        pairs = [
            f"({self._condition(condition).text}, {value.text})"
            for (condition, _), value in zip(node.branches, values, strict=True)
        ]
        logical = all(code.logical for code in codes)
        return Code(f"fm.choose({', '.join(pairs)}, otherwise={otherwise.text})", logical=logical)

    def _note_alike(self, nodes: Sequence[Expression]) -> None:
        """A column that is set against a date is a date, and one set against a number is one."""
        if any(map(_is_date, nodes)):
            self.dates.update(_names(nodes))
        elif any(_is_constant(node, int, float) for node in nodes):
            self.numbers.update(_names(nodes))


def _literal(value: e.Scalar, *, spread: bool) -> Code:
    logical = isinstance(value, bool)
    if not spread:
        negative = isinstance(value, int | float) and value < 0
        return Code(repr(value), Binding.UNARY if negative else Binding.ATOM, logical)
    kind = "boolean" if logical else "category" if isinstance(value, str) else "Float64"
    return Code(_spread(repr(value), kind), logical=logical)


def _spread(value: str, kind: str) -> str:
    return f"pd.Series({value}, table.index, dtype={kind!r})"


def _negated(code: Code) -> Code:
    return Code(f"~{code.within(Binding.ATOM)}", Binding.UNARY, logical=True)


def _names(nodes: Iterable[Expression]) -> dict[str, None]:
    return dict.fromkeys(node.text for node in nodes if isinstance(node, e.Name))


def _is_constant(node: Expression, *types: type) -> bool:
    if isinstance(node, e.Negative) and isinstance(node.operand, e.Literal):
        return type(node.operand.value) in (int, float) and _is_constant(node.operand, *types)
    return isinstance(node, e.Literal) and isinstance(node.value, types)


def _is_date(node: Expression) -> bool:
    return isinstance(node, e.Function) and node.name == "date"
