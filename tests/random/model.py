"""A program, in terms that Fortran and C share. It is spelled by a `Printer`."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal, Sequence


@dataclass(frozen=True)
class Type:
    family: Literal["integer", "unsigned", "real", "complex", "logical"]
    # In bytes, and of one part if it is complex.
    size: int

    @property
    def name(self) -> str:
        return f"{self.family}{self.size}"


BYTE, SHORT, INT, LONG = (Type("integer", size) for size in (1, 2, 4, 8))
UNSIGNED = [Type("unsigned", size) for size in (1, 2, 4, 8)]
FLOAT, DOUBLE = Type("real", 4), Type("real", 8)
COMPLEX = [Type("complex", 4), Type("complex", 8)]
LOGICAL = Type("logical", 4)


class Expression:
    """Python's operators build larger ones. `//` truncates, as both languages' `/` does."""

    def __add__(self, other: Operand) -> Expression:
        return Operation("+", self, other)

    def __sub__(self, other: Operand) -> Expression:
        return Operation("-", self, other)

    def __mul__(self, other: Operand) -> Expression:
        return Operation("*", self, other)

    def __rmul__(self, other: int) -> Expression:
        return Operation("*", other, self)

    def __floordiv__(self, other: Operand) -> Expression:
        return Operation("/", self, other)

    def __mod__(self, other: Operand) -> Expression:
        return Operation("modulo", self, other)

    def __gt__(self, other: Operand) -> Expression:
        return Operation(">", self, other)

    def __lt__(self, other: Operand) -> Expression:
        return Operation("<", self, other)

    def equals(self, other: Operand) -> Expression:
        return Operation("==", self, other)


Operand = Expression | int


class Operation(Expression):
    """An operator or function, by its name in the printers' tables."""

    def __init__(self, name: str, *operands: Operand) -> None:
        self.name = name
        self.operands = operands


@dataclass(eq=False)
class Convert(Expression):
    type: Type
    value: Operand


@dataclass(eq=False)
class Range(Expression):
    """The values of a loop's index, or a subscript that selects several elements."""

    first: Operand
    last: Operand
    step: Operand = 1
    descends: bool = False


class Storage(Enum):
    """Where an array lives, and how it reaches the procedure that uses it."""

    # Fortran's form, and C's.
    LOCAL = auto()  # Also every scalar.
    GLOBAL = auto()  # In a module; at the file's scope.
    EXPLICIT = auto()  # An explicit-shape dummy; a parameter of variable length.
    SHAPED = auto()  # An assumed-shape dummy; a pointer.
    STRIDED = auto()  # The same, given every other element; a restrict pointer.
    REVERSED = auto()  # The same, given the elements backwards; a restrict pointer.
    ALLOCATABLE = auto()  # An allocatable dummy or component; a restrict pointer, or a member.
    POINTER = auto()  # A pointer dummy or component; a pointer.
    VIEW = auto()  # A local pointer to what another variable holds.


@dataclass(eq=False)
class Record(Expression):
    """A structure. Its members are the variables that name it as their owner."""

    name: str
    is_argument: bool = False


@dataclass(eq=False)
class Variable(Expression):
    name: str
    type: Type = INT
    # The first dimension is the contiguous one.
    shape: Sequence[Range] = ()
    storage: Storage = Storage.LOCAL
    owner: Record | None = None
    # The array whose layout and memory a view has. A global with one is equivalenced to it.
    base: Variable | None = None
    is_target: bool = False
    has_nan: bool = False

    def __getitem__(self, subscripts: Operand | Sequence[Operand]) -> Element:
        return Element(self, subscripts if isinstance(subscripts, Sequence) else [subscripts])

    @property
    def rank(self) -> int:
        return len(self.shape)


@dataclass(eq=False)
class Element(Expression):
    array: Variable
    subscripts: Sequence[Operand]

    @property
    def type(self) -> Type:
        return self.array.type


Reference = Variable | Element


def as_int(reference: Reference) -> Expression:
    return reference if reference.type == INT else Convert(INT, reference)


class Clause:
    def __init__(self, name: str, *arguments: Operand | str, modifier: str = "") -> None:
        self.name = name
        self.arguments = arguments
        self.modifier = modifier


@dataclass
class Directive:
    name: str
    clauses: list[Clause] = field(default_factory=list)


@dataclass
class Construct:
    directive: Directive
    body: Code


@dataclass
class Atomic:
    kind: Literal["read", "write", "update", "capture"]
    body: Code


@dataclass
class Hint:
    """A line for the optimiser, before a loop."""

    kind: Literal["independent", "unroll", "no unroll", "vectorise", "do not vectorise"]


@dataclass
class Assign:
    target: Expression
    value: Operand


@dataclass
class Where:
    mask: Expression
    assignment: Assign


@dataclass
class Point:
    """Aims a view. An array's starts `shift` elements into the target's last dimension."""

    view: Variable
    target: Reference
    shift: int = 0


@dataclass
class Call:
    routine: str
    arguments: Sequence[Operand]


@dataclass
class Loop:
    index: Variable
    range: Range
    body: Code
    # If so, the index is not among the program's variables.
    declares_index: bool = False
    # What a `Cycle` in an inner loop calls this one.
    label: int | None = None


@dataclass
class Concurrent:
    ranges: dict[Variable, Range]
    mask: Expression | None
    locality: list[Clause]
    body: Code
    declares_indices: bool
    label: int | None = None


@dataclass
class While:
    condition: Expression
    body: Code


@dataclass
class If:
    condition: Expression
    body: Code
    otherwise: Code = field(default_factory=list)
    # One simple statement, on the line of the condition.
    is_short: bool = False


@dataclass
class Select:
    """Branch `k` is for the value `k`, and the last is for all the rest."""

    value: Expression
    branches: list[Code]


@dataclass
class Block:
    variables: list[Variable]
    body: Code


@dataclass
class Cycle:
    label: int | None = None


@dataclass
class Goto:
    label: int


@dataclass
class Label:
    label: int


class Exit:
    pass


class Stop:
    pass


@dataclass
class Show:
    """Prints the seed, the name, and the value or a hash of the elements."""

    variable: Variable


Statement = (
    Directive | Construct | Atomic | Hint | Assign | Where | Point | Call | Loop | Concurrent
    | While | If | Select | Block | Cycle | Goto | Label | Exit | Stop | Show
)
Code = list[Statement]

# Every program's arguments: the size, any value, and a 2 that the compiler cannot see.
N, P, TWO = Variable("n"), Variable("p"), Variable("two")


@dataclass
class Program:
    """One procedure. Its caller makes and fills `arrays`, and afterwards shows `outputs`."""

    seed: int
    forms: list[str]
    n: int
    p: int
    arrays: list[Variable]
    outputs: list[Variable]
    # The rest of the variables, but for those that blocks and loops declare.
    variables: list[Variable]
    body: Code

    @property
    def records(self) -> dict[Record, list[Variable]]:
        members: dict[Record, list[Variable]] = {}
        for variable in self.arrays + self.variables:
            if variable.owner:
                members.setdefault(variable.owner, []).append(variable)
        return members

    @property
    def dummies(self) -> list[Variable]:
        return [one for one in self.arrays if not one.owner and one.storage != Storage.GLOBAL]
