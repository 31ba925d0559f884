"""The variables of a random case, and expressions over them.

Every value is a small whole number, so sums are exact in any order and nothing overflows.
"""

from dataclasses import dataclass, field
from random import Random

STORAGE = ["explicit", "shaped", "strided", "reversed", "allocatable", "pointer", "component"]
LOW = -4


@dataclass
class Array:
    """An array that a loop index in -1..n+1 can subscript, doubled if the rank is 1."""

    name: str
    rank: int
    is_real: bool
    storage: str

    @property
    def reference(self) -> str:
        return f"record%{self.name}" if self.storage == "component" else self.name

    @property
    def type(self) -> str:
        return "real(8)" if self.is_real else "integer"

    @property
    def high(self) -> str:
        return "2*n+8" if self.rank == 1 else "n+4"

    def shape(self, dimension: str) -> str:
        return ", ".join([dimension] * self.rank)

    def read(self, subscripts: list[str]) -> str:
        element = f"{self.reference}({', '.join(subscripts)})"
        return f"int({element})" if self.is_real else element

    def write(self, subscripts: list[str], value: str) -> str:
        return f"{self.reference}({', '.join(subscripts)}) = {value}"


@dataclass
class Reduction:
    """A variable that is only accumulated into."""

    name: str
    type: str
    operator: str
    start: str
    is_array: bool = False

    @property
    def clause(self) -> str:
        return f"reduction({self.operator}:{self.name})"

    def update(self, value: str, position: str) -> str:
        target = f"{self.name}(1 + modulo({position}, 5))" if self.is_array else self.name
        if self.type == "logical":
            rare = f"modulo({value}, 97) {'/=' if self.operator == '.and.' else '=='} 0"
            return f"{target} = {target} {self.operator} ({rare})"
        if self.operator == "*":
            return f"{target} = {target} * merge(-1, 1, modulo({value}, 3) == 0)"
        if self.operator == "+":
            return f"{target} = {target} + modulo({value}, 50)"
        convert = "real" if self.type.startswith("real") else "int"
        return f"{target} = {self.operator}({target}, {convert}({value}, kind({self.name})))"


@dataclass
class Variables:
    """What the code of one case uses, made on demand."""

    random: Random
    arrays: list[Array] = field(default_factory=list)
    inputs: list[Array] = field(default_factory=list)
    # Printed after the case, like the arrays.
    results: list[Reduction] = field(default_factory=list)
    locals: list[str] = field(default_factory=list)
    count: int = 0

    def name(self, stem: str) -> str:
        self.count += 1
        return f"{stem}{self.count}"

    def local(self, stem: str, kind: str = "integer", shape: str = "") -> str:
        name = self.name(stem)
        self.locals.append(f"{kind} :: {name}{shape}")
        return name

    def array(self, rank: int, storages: list[str] = STORAGE) -> Array:
        is_real = self.random.random() < 0.4
        self.arrays.append(Array(self.name("a"), rank, is_real, self.random.choice(storages)))
        return self.arrays[-1]

    def input(self, most_rank: int) -> Array:
        fitting = [array for array in self.inputs if array.rank <= most_rank]
        if fitting and self.random.random() < 0.7:
            return self.random.choice(fitting)
        self.inputs.append(self.array(self.random.randint(1, most_rank)))
        return self.inputs[-1]

    def reduction(self, may_be_array: bool) -> Reduction:
        kinds = {
            "integer": ["+", "*", "max", "min", "iand", "ior", "ieor"],
            "integer(8)": ["+", "max", "ieor"],
            "real(8)": ["+", "*", "max", "min"],
            "real": ["max", "min", "*"],
            "complex(8)": ["+"],
            "logical": [".and.", ".or.", ".eqv.", ".neqv."],
        }
        kind = self.random.choice(list(kinds))
        operator = self.random.choice(kinds[kind])
        start = self.random.choice([".true.", ".false."] if kind == "logical" else ["-1", "700"])
        is_array = may_be_array and self.random.random() < 0.25
        self.results.append(Reduction(self.name("r"), kind, operator, start, is_array))
        return self.results[-1]

    def counter(self, is_array: bool = False) -> str:
        self.results.append(Reduction(self.name("c"), "integer", "+", "3", is_array))
        return self.results[-1].name

    def subscripts(self, array: Array, indices: list[str]) -> list[str]:
        """Any element near the current iteration's."""
        def subscript() -> str:
            index = self.random.choice(indices or ["1"])
            forms = [index, index, index, f"{index}+1", f"{index}-1", f"n-{index}", "2"]
            if array.rank == 1:
                forms += [f"2*{index}", f"2*{index}+1"]
            return self.random.choice(forms)

        return [subscript() for _ in range(array.rank)]

    def expression(self, indices: list[str], known: list[str], must_have: str = "") -> str:
        """A value in -500..508, from the inputs, the indices and the `known` values."""
        def term() -> str:
            choice = self.random.random()
            if choice < 0.35:
                array = self.input(max(1, min(2, len(indices))))
                return array.read(self.subscripts(array, indices))
            if choice < 0.45:
                return f"mix({term()})"
            return self.random.choice([*(f"int({index})" for index in indices), *known, "p", "7"])

        terms = [term(), f"{self.random.randint(2, 9)}*{term()}", *filter(None, [must_have])]
        return f"(modulo({' + '.join(terms)}, 1009) - 500)"

    def limits(self, enclosing: list[str], rectangular: bool) -> str:
        """The limits and step of a loop that stays in -1..n+1. It may have no trips."""
        low = self.random.choice(["1", "1", "0", "-1", "two"])
        high = self.random.choice(["n"] * 8 + ["n+1", "n-1", "n-1", "3", "-1"])
        if enclosing and not rectangular and self.random.random() < 0.2:
            high = self.random.choice(enclosing)
        step = self.random.choice(["1"] * 5 + ["2", "3", "two", "-1", "-1", "-3", "-two"])
        if step.startswith("-"):
            low, high = high, low
        return f"{low}, {high}" + ("" if step == "1" else f", {step}")
