"""The statements of one iteration of a parallel loop. None races with another iteration's."""

from dataclasses import dataclass, field, replace
from functools import reduce

from model import (
    INT, TWO, Assign, Atomic, Call, Clause, Code, Cycle, Directive, Element, Exit, Expression, Goto,
    If, Label, Loop, Operation, P, Point, Range, Reference, Select, Storage, Type, Variable, While,
    as_int,
)
from reductions import Reduction
from variables import Variables, store

LEVELS = ["gang", "worker", "vector"]


@dataclass(frozen=True)
class Place:
    """Where in a nest code stands."""

    # The enclosing loops' indices, outermost first.
    ranges: dict[Variable, Range] = field(default_factory=dict)
    # Integers that have a value here.
    known: list[Expression] = field(default_factory=list)
    # Each loop from here inwards names these in a reduction clause.
    reductions: list[Reduction] = field(default_factory=list)
    free_levels: list[str] = field(default_factory=lambda: LEVELS)
    # In `do concurrent`, iterations share nothing that they change.
    is_concurrent: bool = False

    @property
    def indices(self) -> list[Variable]:
        return list(self.ranges)


class Iteration:
    """Each method returns some statements, and notes what the loop must make private for them."""

    def __init__(self, variables: Variables, place: Place) -> None:
        self.variables = variables
        self.choices = variables.choices
        self.place = place
        self.private: list[Reference] = []
        # What a block around the statements declares.
        self.declared: list[Variable] = []
        # The loop's name, if a statement needs it to have one.
        self.label: int | None = None

    def value(self, *must_have: Expression) -> Expression:
        return self.variables.expression(self.place.indices, self.place.known, *must_have)

    def sometimes(self) -> Expression:
        return (self.value() % 4).equals(0)

    def know(self, *references: Reference) -> None:
        self.place = replace(self.place, known=[*self.place.known, *map(as_int, references)])

    def listed(self, stem: str, kind: Type = INT, *shape: Range) -> Variable:
        variable = self.variables.local(stem, kind, shape)
        self.private.append(variable)
        return variable

    def scalar(self, kind: Type = INT) -> Variable:
        if self.choices.form("blocks", 0.3):
            self.declared.append(self.variables.undeclared("t", kind))
            return self.declared[-1]
        if self.choices.form("unlisted", 0.3):
            return self.variables.local("t", kind)
        return self.listed("t", kind)

    def shadow(self) -> Code:
        """Hides `p` from the rest of the iteration, so it must come first."""
        self.declared.append(P)
        return [Assign(P, 3 * as_int(self.place.indices[-1]) % 100)]

    def temporary(self) -> Code:
        value = self.value()
        is_called = self.choices.form("calls", 0.4)
        scalar = self.scalar(INT if is_called else self.variables.type())
        self.know(scalar)
        if is_called:
            return [Call("halve", [value, Operation("address", scalar)])]
        return [store(scalar, value)]

    def repeatable(self, may_define: bool) -> Code:
        """What may stand between forcibly collapsed loops, where it can run many times."""
        if self.choices.chance(0.25):
            return []
        value, indices = self.value(), self.place.indices
        if may_define and self.choices.chance(0.6):
            scalar = self.listed("t")
            self.know(scalar)
            return [Assign(scalar, value)]
        return [store(self.variables.array(len(indices))[indices], value)]

    def scratch_array(self) -> Code:
        array = self.listed("w", INT, self.choices.pick([Range(0, 3), Range(-1, 2 * TWO)]))
        if not self.place.is_concurrent and self.choices.chance(0.3):
            self.private[-1] = array[Range(0, 3)]
        code: Code
        may_share = "vector" in self.place.free_levels and not self.place.is_concurrent
        if may_share and self.choices.form("calls", 0.4):
            code = [Call("set_four", [self.value(), Operation("address", array[0])])]
        else:
            loop = self.variables.private_loop(Range(0, 3))
            loop.body = [Assign(array[loop.index], self.value(loop.index))]
            code = [loop]
        element = array[as_int(self.place.indices[-1]) % 4]
        self.know(element, array[2])
        return [*code, Assign(element, element + 1)]

    def sequential(self, loop: Loop) -> Code:
        return [Directive("loop", [Clause("seq")]), loop] if self.choices.chance(0.5) else [loop]

    def search(self) -> Code:
        """A loop that ends early."""
        found = self.scalar()
        code: Code = [Assign(found, self.value() + 500)]
        loop = self.variables.private_loop(Range(1, 9))
        loop.body = [Assign(found, found // 2 + loop.index)]
        is_over = found < 4 * loop.index
        is_short = self.choices.chance(0.5)
        match self.choices.pick(["while", "exit", "last index", "goto", "cycle"]):
            case "while":
                code.append(While(found > 20, [Assign(found, found // 3)]))
            case "exit":
                loop.body.append(If(is_over, [Exit()], is_short=is_short))
                code += self.sequential(loop)
            case "last index":
                index = self.scalar()
                body: Code = [If(found < 20 * index * index, [Exit()], is_short=is_short)]
                code += [Loop(index, Range(1, 6), body), Assign(found, index)]
            case "goto":
                label = self.variables.number()
                loop.body.append(If(is_over, [Goto(label)], is_short=is_short))
                code += [*self.sequential(loop), Assign(found, -7), Label(label)]
            case "cycle":
                self.label = self.variables.number()
                loop.body.append(If(found.equals(20), [Cycle(self.label)], is_short=is_short))
                code += self.sequential(loop)
        self.know(found)
        return code

    def changing_limit(self) -> Code:
        """Fortran counts the trips first, and C reads the limit before each."""
        limit, total = self.scalar(), self.scalar()
        code: Code = [Assign(limit, self.value() % 6), Assign(total, 0)]
        loop = self.variables.private_loop(Range(1, limit))
        change: Code = [Assign(limit, loop.index + 5)]
        if self.choices.form("calls", 0.4):
            change = [Call("halve", [limit + 9, Operation("address", limit)])]
        loop.body = [Assign(total, total + loop.index), If(loop.index < 3, change)]
        self.know(total)
        return code + self.sequential(loop)

    def update(self) -> Code:
        """Changes the iteration's own element, so that running it twice or never shows."""
        indices = self.place.indices
        has_alias = self.choices.form("aliases", 0.1)
        # C can leave only a global out of the data clauses.
        storage = Storage.GLOBAL if has_alias and self.choices.chance(0.5) else None
        array = self.variables.array(len(indices), storage=storage)
        own = array[self.choices.random.sample(indices, len(indices))]
        if has_alias:
            alias = self.variables.view(array)[own.subscripts]
            return [store(alias, self.value(as_int(own)))]
        if self.choices.form("scalar-pointers", 0.08):
            return self.update_through_pointer(own)
        if own.type == INT and self.choices.form("calls", 0.15):
            return [Call("halve", [self.value(own), Operation("address", own)])]

        def assignment() -> Code:
            return [store(own, self.value(as_int(own)))]

        if self.choices.form("branches", 0.2):
            if self.choices.chance(0.5):
                return [Select(self.value() % 4, [assignment(), [], assignment()])]
            label = self.variables.number()
            return [If(self.sometimes(), [Goto(label)], is_short=True), *assignment(), Label(label)]
        if self.choices.chance(0.15):
            return [If(self.sometimes(), assignment(), assignment())]
        return assignment()

    def update_through_pointer(self, own: Element) -> Code:
        pointer = self.variables.undeclared("q", own.type)
        pointer.storage, own.array.is_target = Storage.VIEW, True
        if self.choices.chance(0.5):
            self.declared.append(pointer)
        else:
            self.variables.locals.append(pointer)
            self.private.append(pointer)
        value = self.value(as_int(own)) // 4
        return [Point(pointer, own), Assign(Operation("target", pointer), value)]

    def set_flag(self) -> Code:
        """At most one iteration sets it."""
        tests = [
            as_int(index).equals(self.choices.pick([values.first, values.first, 3]))
            for index, values in self.place.ranges.items()
        ]
        is_chosen = reduce(lambda left, right: Operation("and", left, right), tests)
        return [Call("set_if", [is_chosen, Operation("address", self.variables.shared_scalar())])]

    def atomic(self) -> Code:
        variables = self.variables
        match self.choices.pick(["update", "read", "write", "capture", "capture"]):
            case "update":
                bins = variables.result("c", variables.type(least_size=2), 3, length=5)
                chosen = bins[self.value() % 5]
                return [Atomic("update", [Assign(chosen, chosen + 1)])]
            case "read":
                source = variables.shared_scalar(variables.type())
                copy = self.scalar(variables.type())
                self.know(copy)
                return [Atomic("read", [Assign(copy, source)])]
            case "write":
                return [Atomic("write", [Assign(variables.shared_scalar(variables.type()), TWO)])]
        return self.take_ticket()

    def take_ticket(self) -> Code:
        """The tickets' sum is the same in any order. The element after the ticket must survive."""
        variables = self.variables
        counter = variables.shared_scalar(variables.type(least_size=2))
        total = variables.shared_scalar()
        pair = self.listed("w", variables.type(least_size=2), Range(0, 1))
        steps: Code = [Assign(counter, counter + 1), Assign(pair[0], counter)]
        self.choices.random.shuffle(steps)
        both = Operation("+", as_int(pair[0]), as_int(pair[1]))
        return [
            Assign(pair[1], 5),
            Atomic("capture", steps),
            Atomic("update", [Assign(total, total + both)]),
        ]
