"""The variables of a random program, and expressions over them.

Every value is a small whole number, so sums are exact in any order and nothing overflows.
"""

from dataclasses import replace
from typing import Sequence

from forms import Choices
from model import (
    BYTE, DOUBLE, FLOAT, INT, LONG, SHORT, TWO, UNSIGNED, Assign, Code, Expression, Loop, N,
    Operand, Operation, P, Point, Range, Record, Reference, Storage, Type, Variable, as_int,
)

STORAGES = [storage for storage in Storage if storage not in (Storage.LOCAL, Storage.VIEW)]
LOW = -4


def store(target: Reference, value: Expression) -> Assign:
    """Assigns a value in -500..508, scaled down if the target cannot hold it."""
    return Assign(target, value // 4 if target.type == BYTE else value)


class Variables:
    """What the code of one program uses, made on demand."""

    def __init__(self, choices: Choices, seed: int, n: int) -> None:
        self.choices = choices
        self.seed = seed
        self.n = n
        self.arrays: list[Variable] = []
        # The arrays that are only read.
        self.inputs: list[Variable] = []
        self.locals: list[Variable] = []
        # The locals that are shown after the construct.
        self.results: list[Variable] = []
        # The scalars that all gangs use one copy of.
        self.shared: list[Variable] = []
        # Runs on the host, first.
        self.setup: Code = []
        # Set when the construct reaches arrays by names that no clause on it could map.
        self.needs_data_region = False
        self.record = Record("record", is_argument=True)
        self.totals = Record("totals")
        self.levels = Record("levels")
        self.count = 0

    def number(self) -> int:
        """One that no name or label has yet."""
        self.count += 1
        return self.count

    def undeclared(self, stem: str, kind: Type = INT, shape: Sequence[Range] = ()) -> Variable:
        return Variable(f"{stem}{self.number()}", kind, shape)

    def local(self, stem: str, kind: Type = INT, shape: Sequence[Range] = ()) -> Variable:
        self.locals.append(self.undeclared(stem, kind, shape))
        return self.locals[-1]

    def result(self, stem: str, kind: Type, start: Operand, length: int = 0) -> Variable:
        result = self.local(stem, kind, [Range(0, length - 1)] if length else [])
        self.results.append(result)
        if length:
            index = self.undeclared("k")
            fill: Code = [Assign(result[index], start)]
            self.setup.append(Loop(index, result.shape[0], fill, declares_index=True))
        else:
            self.setup.append(Assign(result, start))
        return result

    def shared_scalar(self, kind: Type = INT) -> Variable:
        self.shared.append(self.result("c", kind, 3))
        return self.shared[-1]

    def type(self, least_size: int = 1) -> Type:
        kinds = [INT, INT, DOUBLE]
        if self.choices.form("unsigned", 0.12):
            kinds = UNSIGNED
        elif self.choices.form("kinds", 0.25):
            kinds = [BYTE, SHORT, LONG, FLOAT]
        return self.choices.pick([kind for kind in kinds if kind.size >= least_size])

    def array(
        self, rank: int, kind: Type | None = None, storage: Storage | None = None
    ) -> Variable:
        """One that an index in -1..n+1 can subscript. With rank 1, so can its double, or a byte."""
        array = self.undeclared("a", kind or self.type())
        array.storage = storage or self.choices.pick(STORAGES)
        high: Operand = 2 * N + 260 if rank == 1 else N + 4
        if array.storage == Storage.GLOBAL:
            array.name += f"_{self.seed}"
            high = 2 * self.n + 260 if rank == 1 else self.n + 4
        elif not storage and self.choices.chance(0.15):
            is_pointer = self.choices.form("pointer-components", 0.4)
            array.storage = Storage.POINTER if is_pointer else Storage.ALLOCATABLE
            array.owner = self.record
        array.shape = [Range(LOW, high)] * rank
        self.arrays.append(array)
        return array

    def input(self, most_rank: int) -> Variable:
        fitting = [one for one in self.inputs if one.rank <= most_rank and not one.has_nan]
        if fitting and self.choices.chance(0.85):
            return self.choices.pick(fitting)
        self.inputs.append(self.array(self.choices.between(1, most_rank)))
        return self.inputs[-1]

    def input_with_nan(self, kind: Type) -> Variable:
        self.inputs.append(self.array(1, kind))
        self.inputs[-1].has_nan = True
        return self.inputs[-1]

    def view(self, base: Variable, shift: int = 0) -> Variable:
        """A pointer to an array, or to all but the first one or two of its last dimension."""
        view = self.local("v", base.type, base.shape)
        view.storage, view.base, base.is_target = Storage.VIEW, base, True
        self.setup.append(Point(view, base, shift))
        self.needs_data_region |= shift > 0
        return view

    def overlay(self, base: Variable, shift: int) -> Variable:
        """A global array that holds all but the first one or two elements of another."""
        last = base.shape[0].last
        assert base.storage == Storage.GLOBAL and base.rank == 1 and isinstance(last, int)
        self.needs_data_region = True
        name = f"e{self.number()}_{self.seed}"
        self.locals.append(replace(base, name=name, shape=[Range(LOW, last - shift)], base=base))
        return self.locals[-1]

    def subscripts(self, array: Variable, indices: Sequence[Variable]) -> list[Operand]:
        """Any element near the current iteration's."""
        def subscript() -> Operand:
            if not indices:
                return self.choices.between(0, 2)
            index = self.choices.pick(indices)
            forms: list[Operand] = [index, index, index, index + 1, index - 1, N - index, 2]
            if array.rank == 1:
                if self.choices.form("wrapping", 0.1):
                    wide = self.choices.pick([index, 64 * index, index + 200])
                    return Operation("low byte", wide)
                forms += [2 * index, 2 * index + 1]
            return self.choices.pick(forms)

        return [subscript() for _ in array.shape]

    def expression(
        self, indices: Sequence[Variable], known: Sequence[Expression], *must_have: Expression
    ) -> Expression:
        """A value in -500..508, from the inputs, the indices and the `known` values."""
        def term() -> Expression:
            if self.choices.chance(0.3):
                array = self.input(max(1, min(2, len(indices))))
                return as_int(array[self.subscripts(array, indices)])
            return self.choices.pick([*map(as_int, indices), *known, P])

        total = Operation("mix", term()) if self.choices.form("calls", 0.08) else term()
        for addend in [self.choices.between(2, 9) * term(), *must_have]:
            total += addend
        return total % 1009 - 500

    def range(self, high: Operand | None = None) -> Range:
        """One that stays in -1..n+1. It may be empty."""
        lows: list[Operand] = [1, 1, 0, -1, TWO]
        highs: list[Operand] = [*[N] * 12, N + 1, N + 1, N - 1, N - 1, N - 1, 3, -1]
        steps: list[Operand] = [1, 1, 1, 1, 1, 1, 1, 2, 3, TWO]
        low, step = self.choices.pick(lows), self.choices.pick(steps)
        high = self.choices.pick(highs) if high is None else high
        if self.choices.chance(0.3):
            return Range(high, low, step, descends=True)
        return Range(low, high, step)

    def index_type(self, values: Range) -> Type:
        is_natural = values.first != -1 and values.last is N and not values.descends
        if is_natural and self.choices.form("unsigned", 0.3):
            return self.choices.pick(UNSIGNED[1:])
        return SHORT if self.choices.form("kinds", 0.08) else self.choices.pick([INT, INT, LONG])

    def loop(self, values: Range, kind: Type | None = None) -> Loop:
        """One with a new index, and no body yet."""
        declares_index = self.choices.chance(0.7)
        make = self.undeclared if declares_index else self.local
        return Loop(make("i", kind or self.index_type(values)), values, [], declares_index)

    def private_loop(self, values: Range) -> Loop:
        """One whose index is private in C too, though no directive makes it so."""
        return Loop(self.undeclared("k"), values, [], declares_index=True)
