"""Code for `kernels` that promises nothing. Its iterations may well depend on each other."""

from model import (
    INT, TWO, Assign, Block, Call, Clause, Code, Concurrent, Convert, Cycle, Directive, Element,
    Exit, Expression, Goto, If, Label, N, Operation, P, Point, Range, Select, Statement,
    Storage, Variable, Where, While, as_int,
)
from reductions import Reduction, new_reductions
from stated import HINTS
from variables import Variables, store

DIRECTIVES: list[Code] = [[], [], [], [Directive("loop")], [Directive("loop", [Clause("auto")])]]
SECTIONS = [*[Range(1, N)] * 3, Range(2, N + 1), Range(0, N - 1), Range(N, 1, descends=True)]


class UnstatedCode:
    """Statements over a few shared arrays and scalars."""

    def __init__(self, variables: Variables, depth: int) -> None:
        self.variables = variables
        self.choices = choices = variables.choices
        self.depth = depth
        self.scalars = [variables.result("c", INT, 3) for _ in range(2)]
        self.arrays = [variables.array(depth)]
        if choices.form("aliases", 0.2):
            self.arrays.append(variables.view(self.arrays[0], shift=choices.between(0, 2)))
            variables.needs_data_region = True
        elif choices.form("equivalence", 0.12):
            base = variables.array(1, storage=Storage.GLOBAL)
            self.arrays += [base, variables.overlay(base, shift=choices.between(1, 2))]
        else:
            self.arrays.append(variables.array(choices.between(1, depth)))

    def sequence(self) -> Code:
        choices = self.choices
        if choices.form("swaps", 0.15):
            return self.swaps() + (self.step() if choices.chance(0.3) else [])
        code: Code = []
        for _ in range(choices.between(1, 2)):
            if choices.chance(0.12):
                loop = self.variables.private_loop(Range(1, TWO))
                loop.body = self.step()
                code.append(loop)
            elif choices.chance(0.12):
                code.append(If(self.sometimes([]), self.step()))
            elif choices.form("branches", 0.1):
                turns = self.variables.result("c", INT, 0)
                code.append(While(turns < TWO, [*self.step(), Assign(turns, turns + 1)]))
            elif choices.form("branches", 0.05):
                code += self.skippable([], self.step())
            else:
                code += self.step()
        return code

    def step(self) -> Code:
        if self.choices.form("array-syntax", 0.2):
            return self.array_syntax()
        if self.choices.form("concurrent", 0.12):
            return self.concurrent()
        return self.statement([]) if self.choices.chance(0.08) else self.loop([])

    def loop(self, enclosing: list[Variable]) -> Code:
        choices, variables = self.choices, self.variables
        before, limit = choices.pick(DIRECTIVES), None
        if enclosing and choices.form("triangles", 0.2):
            values = variables.range(as_int(choices.pick(enclosing)))
        elif choices.form("changing-limits", 0.06):
            limit = variables.local("last")
            values = Range(1, limit)
            sequential: Code = [Directive("loop", [Clause("seq")])] if choices.chance(0.5) else []
            before = [Assign(limit, N), *sequential]
        else:
            values = variables.range()
        loop = variables.loop(values)
        indices = [*enclosing, loop.index]
        if choices.form("branches", 0.15):
            jump: Statement = Exit() if not before and choices.chance(0.5) else Cycle()
            is_rare = (self.value(indices) % 40).equals(0)
            loop.body.append(If(is_rare, [jump], is_short=choices.chance(0.5)))
        is_innermost = len(indices) == self.depth or choices.chance(0.15)
        if not is_innermost:
            loop.body += self.statement(indices) if choices.chance(0.2) else []
            loop.body += self.loop(indices)
        for _ in range(choices.pick([1, 1, 2]) if is_innermost else choices.chance(0.2)):
            loop.body += self.statement(indices)
        if limit:
            loop.body.append(If(self.sometimes(indices), [Assign(limit, limit - 1)], is_short=True))
        if not before and choices.form("hints", 0.15):
            before = [choices.pick(HINTS)]
        return [*before, loop]

    def element(self, indices: list[Variable]) -> Element:
        array = self.choices.pick(self.arrays)
        if array.rank == len(indices) and self.choices.chance(0.65):
            return array[indices[::-1]]
        return array[self.variables.subscripts(array, indices)]

    def value(self, indices: list[Variable], *must_have: Expression) -> Expression:
        known = [as_int(self.element(indices))] * 2 + [self.choices.pick(self.scalars) % 99]
        return self.variables.expression(indices, known, *must_have)

    def sometimes(self, indices: list[Variable]) -> Expression:
        return (self.value(indices) % 2).equals(0)

    def assignment(self, indices: list[Variable], *must_have: Expression) -> Code:
        if self.choices.chance(0.3):
            must_have += (as_int(self.element(indices)),)
        return [store(self.element(indices), self.value(indices, *must_have))]

    def skippable(self, indices: list[Variable], code: Code) -> Code:
        label = self.variables.number()
        return [If(self.sometimes(indices), [Goto(label)], is_short=True), *code, Label(label)]

    def statement(self, indices: list[Variable]) -> Code:
        choices, scalar = self.choices, self.choices.pick(self.scalars)
        if choices.chance(0.12):
            return [Assign(scalar, self.value(indices)), *self.assignment(indices, scalar)]
        if choices.chance(0.06):
            found: Code = [Assign(scalar, self.value(indices))]
            return [If(self.value(indices) > 400, found, is_short=True)]
        if indices and choices.chance(0.3):
            reductions = [Reduction(scalar, choices.pick(["+", "max", "ieor"]))]
            reductions = reductions if choices.chance(0.3) else new_reductions(self.variables)
            value = self.value(indices)
            return [one.update(self.variables, value, indices[-1]) for one in reductions]
        if choices.form("calls", 0.08):
            element = self.element(indices)
            target = element if element.type == INT else scalar
            return [Call("halve", [self.value(indices), Operation("address", target)])]
        if choices.form("branches", 0.12):
            if choices.chance(0.5):
                return self.skippable(indices, self.assignment(indices))
            branches: list[Code] = [self.assignment(indices), [], self.assignment(indices)]
            return [Select(self.value(indices) % 4, branches)]
        if indices and choices.form("shadows", 0.06):
            return [Block([P], [Assign(P, as_int(indices[-1]) % 7), *self.assignment(indices, P)])]
        return self.assignment(indices)

    def concurrent(self) -> Code:
        """Each iteration uses only its own element, as the mask does."""
        array, variables = self.choices.pick(self.arrays), self.variables
        indices = [variables.local("i") for _ in array.shape]
        own = array[indices[::-1]]
        mask = as_int(own) % 3 > 0 if self.choices.chance(0.7) else None
        body: Code = [store(own, variables.expression(indices, [], as_int(own)))]
        ranges = {index: variables.range() for index in indices}
        return [Concurrent(ranges, mask, [], body, declares_indices=False)]

    def swaps(self) -> Code:
        """Steps that each read one array and write another, through pointers that change places."""
        choices, variables = self.choices, self.variables
        in_record = choices.form("pointer-components", 0.35)
        storages = [Storage.SHAPED, Storage.ALLOCATABLE, Storage.POINTER]
        storage = choices.pick(storages if in_record else [*storages, Storage.GLOBAL])
        kind = variables.type()
        old, new = (variables.view(variables.array(self.depth, kind, storage)) for _ in range(2))
        assert old.base
        spare = variables.view(old.base)
        variables.needs_data_region = True
        if in_record:
            old.owner = new.owner = variables.levels
        else:
            variables.results.append(old)

        loops = [variables.loop(variables.range()) for _ in range(self.depth)]
        indices = [loop.index for loop in loops]
        near = as_int(old[variables.subscripts(old, indices)])
        code: Code = [store(new[indices[::-1]], variables.expression(indices, [], near))]
        for loop in reversed(loops):
            loop.body = code
            code = [Directive("loop", [Clause("independent")])] if choices.chance(0.6) else []
            code.append(loop)
        # The host's record does not see a swap, so its pointers must end where they began.
        steps = variables.private_loop(Range(1, TWO if in_record else TWO + 1))
        steps.body = [*code, Point(spare, old), Point(old, new), Point(new, spare)]
        return [steps]

    def array_syntax(self) -> Code:
        choices = self.choices
        target = choices.pick(self.arrays)
        source = choices.pick([array for array in self.arrays if array.rank == target.rank])

        def section(array: Variable) -> Element:
            return array[[choices.pick(SECTIONS) for _ in array.shape]]

        values = (3 * Convert(INT, section(source)) + P) % 1009 - 500
        if choices.chance(0.2):
            total = Operation(choices.pick(["sum", "maxval"]), values)
            return [Assign(choices.pick(self.scalars), total % 1009)]
        assignment = store(section(target), values)
        return [Where(section(source) > 0, assignment) if choices.chance(0.2) else assignment]
