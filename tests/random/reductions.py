"""Variables that are only accumulated into, with the same result in any order."""

from dataclasses import dataclass

from model import (
    BYTE, COMPLEX, DOUBLE, FLOAT, LOGICAL, Assign, Clause, Convert, Element, Expression, If,
    Operand, Operation, Range, Reference, Statement, Type, Variable, as_int,
)
from variables import Variables

BITWISE = ["iand", "ior", "ieor"]


@dataclass
class Reduction:
    # A variable, one of its elements, or a section.
    target: Reference
    operator: str
    # For max and min: an array that holds NaN, to take the values from.
    source: Variable | None = None
    # Whether the target belongs to a block, or is local to an enclosing `do concurrent`.
    is_local: bool = False

    def clause(self, name: str = "reduction") -> Clause:
        return Clause(name, self.target, modifier=self.operator)

    @property
    def suits_do_concurrent(self) -> bool:
        """flang 22 cannot compile `reduce` on a local target, even for the serial build."""
        is_name = isinstance(self.target, Variable) and not self.target.owner
        return is_name and not self.source and not self.is_local

    def element(self, index: Variable) -> Reference:
        """The scalar that an iteration updates."""
        if isinstance(self.target, Element):
            array, extent = self.target.array, self.target.subscripts[0]
        elif self.target.shape:
            array, extent = self.target, self.target.shape[0]
        else:
            return self.target
        if not isinstance(extent, Range):
            return self.target
        assert isinstance(extent.first, int) and isinstance(extent.last, int)
        return array[as_int(index) % (extent.last - extent.first + 1) + extent.first]

    def update(self, variables: Variables, value: Expression, index: Variable) -> Statement:
        target, operator = self.element(index), self.operator
        if self.source:
            return self.extreme_of_numbers(variables, target, self.source[index])
        family = target.type.family
        term: Expression
        if family == "logical":
            term = Operation("/=" if operator == "and" else "==", value % 97, 0)
        elif operator == "*":
            unit: Operand = Operation("imaginary", 1) if family == "complex" else -1
            factors = Convert(target.type, unit), Convert(target.type, 1)
            term = Operation("choose", (value % 3).equals(0), *factors)
        elif operator == "+":
            term = value % 50
            term = term + Operation("imaginary", as_int(index) % 3) if family == "complex" else term
        else:
            term = Convert(target.type, value // 4 if target.type == BYTE else value)
            operator = f"real {operator}" if family == "real" else operator
        return Assign(target, Operation(operator, target, term))

    def extreme_of_numbers(
        self, variables: Variables, target: Reference, value: Element
    ) -> Statement:
        """Each of these forms is defined to pass over a NaN, as Fortran's `max` is not."""
        is_better = value > target if self.operator == "max" else value < target
        forms: list[Statement] = [
            If(is_better, [Assign(target, value)], is_short=True),
            Assign(target, Operation("choose", is_better, value, target)),
            *[Assign(target, Operation(f"{self.operator} of numbers", target, value))] * 2,
        ]
        return variables.choices.pick(forms)


def operators(variables: Variables, kind: Type) -> list[str]:
    """Those that cannot overflow."""
    match kind.family:
        case "logical":
            return ["eqv", "neqv"] if variables.choices.form("eqv", 0.5) else ["and", "or"]
        case "complex":
            return ["+", "+", "*"]
        case "real":
            return ["+", "*", "max", "min"]
        case "unsigned":
            return ["+", "+", "max", "min", *BITWISE]
    return ["max", "min", *BITWISE, *(["+", "+", "*"] if kind.size >= 4 else [])]


def new_reductions(variables: Variables) -> list[Reduction]:
    """A new result, and the one or two reductions into it."""
    choices = variables.choices
    if choices.form("nan", 0.15):
        kind, operator = choices.pick([FLOAT, DOUBLE]), choices.pick(["max", "min"])
        return [Reduction(variables.result("r", kind, 0), operator, variables.input_with_nan(kind))]

    start: Operand = choices.pick([-1, 100])
    if choices.form("complex", 0.12):
        kind = choices.pick(COMPLEX)
    elif choices.chance(0.15):
        kind, start = LOGICAL, Operation(choices.pick(["true", "false"]))
    else:
        kind = variables.type()
    fitting = operators(variables, kind)

    if choices.form("parts", 0.12):
        array = variables.result("r", kind, start, length=6)
        halves: list[list[Operand]] = [[0, 1, Range(0, 1), Range(1, 2)], [3, 5, Range(3, 5)]]
        return [Reduction(array[choices.pick(half)], choices.pick(fitting)) for half in halves]
    result = variables.result("r", kind, start, length=5 if choices.chance(0.2) else 0)
    if choices.form("component-reductions", 0.12):
        result.owner = variables.totals
    return [Reduction(result, choices.pick(fitting))]
