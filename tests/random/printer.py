"""What the two languages spell alike."""

from abc import ABC, abstractmethod
from typing import Iterable

from model import (
    LONG, Clause, Code, Convert, Directive, Expression, Operand, Operation, Program, Show,
    Statement, Type, Variable,
)

# How tightly operators bind.
ANY, LOGIC, COMPARISON, SUM, PRODUCT = range(5)
ARITHMETIC = {
    "+": ("+", SUM), "-": ("-", SUM), "*": ("*", PRODUCT), "/": ("/", PRODUCT),
    "<": ("<", COMPARISON), ">": (">", COMPARISON), "==": ("==", COMPARISON),
}


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def as_number(value: Expression, kind: Type) -> Expression:
    """The integer that stands for a value in the output."""
    if kind.family == "logical":
        value = Operation("choose", value, 1, 0)
    elif kind.family == "complex":
        parts = [Convert(LONG, Operation(part, value)) for part in ("real part", "imaginary part")]
        return 1000003 * parts[0] + parts[1]
    return Convert(LONG, value)


def array_types(programs: list[Program]) -> tuple[list[Type], list[Type]]:
    """Those that a file needs a routine to fill, and those that it needs one to show."""
    filled = [array.type for program in programs for array in program.arrays]
    shown = [array.type for program in programs for array in program.outputs] + [
        last.variable.type
        for program in programs
        for last in program.body
        if isinstance(last, Show) and last.variable.shape
    ]
    return list(dict.fromkeys(filled)), list(dict.fromkeys(shown))


class Printer(ABC):
    SUFFIX: str
    SENTINEL: str
    # Each operation is in one of these: with its symbol and binding, or with a format.
    INFIX: dict[str, tuple[str, int]]
    FORMATS: dict[str, str]
    # The reduction operators that a clause does not call by the model's name.
    MODIFIERS: dict[str, str]

    @abstractmethod
    def file(self, programs: list[Program]) -> list[str]:
        """A source file that runs the programs in turn."""

    @abstractmethod
    def statement(self, statement: Statement) -> list[str]: ...

    @abstractmethod
    def primary(self, expression: Expression) -> str:
        """Any expression but an `Operation`."""

    def argument(self, argument: Operand) -> str:
        """The argument of a clause."""
        return self.expression(argument)

    def expression(self, expression: Operand, binding: int = ANY) -> str:
        """In parentheses, unless it binds at least as tightly as `binding`."""
        if isinstance(expression, int):
            text, own = str(expression), ANY if expression < 0 else binding
        elif not isinstance(expression, Operation):
            return self.primary(expression)
        elif expression.name in self.INFIX:
            (symbol, own), (left, right) = self.INFIX[expression.name], expression.operands
            text = f"{self.expression(left, own)} {symbol} {self.expression(right, own + 1)}"
        else:
            return self.FORMATS[expression.name].format(*map(self.expression, expression.operands))
        return text if own >= binding else f"({text})"

    def expressions(self, expressions: Iterable[Operand]) -> str:
        return ", ".join(map(self.expression, expressions))

    def clause(self, clause: Clause) -> str:
        if not clause.arguments:
            return clause.name
        words = [one if isinstance(one, str) else self.argument(one) for one in clause.arguments]
        modifier = self.MODIFIERS.get(clause.modifier, clause.modifier)
        return f"{clause.name}({modifier}{': ' if modifier else ''}{', '.join(words)})"

    def directive(self, directive: Directive) -> str:
        return " ".join([self.SENTINEL, directive.name, *map(self.clause, directive.clauses)])

    def lines(self, code: Code) -> list[str]:
        return [line for statement in code for line in self.statement(statement)]

    def inner(self, code: Code) -> list[str]:
        return indented(self.lines(code))

    def number_of_element(self, kind: Type) -> str:
        """For the routines that show an array, which read it into `element`."""
        return self.expression(as_number(Variable("element", kind), kind))
