"""Code for `kernels` that promises nothing. Its iterations may well depend on each other."""

from variables import Array, Variables


class UnstatedCode:
    """Statements over a few shared arrays and scalars."""

    def __init__(self, variables: Variables, depth: int) -> None:
        self.variables = variables
        self.random = variables.random
        self.depth = depth
        self.arrays = [variables.array(self.random.randint(1, depth)) for _ in range(2)]
        self.arrays.append(variables.array(depth))
        self.scalars = [variables.counter() for _ in range(2)]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def sequence(self, may_branch: bool = True) -> list[str]:
        lines = []
        for _ in range(self.random.randint(1, 3)):
            choice = self.random.random()
            if choice < 0.12 and may_branch:
                step = self.variables.local("k")
                lines += [f"do {step} = 1, two", *self.sequence(False), "end do"]
            elif choice < 0.24 and may_branch:
                condition = f"modulo({self.value([])}, 2) == 0"
                lines += [f"if ({condition}) then", *self.sequence(False), "end if"]
            elif choice < 0.4:
                lines.append(self.array_syntax())
            elif choice < 0.5:
                lines += self.statement([])
            else:
                lines += self.loop([])
        return lines

    def loop(self, enclosing: list[str]) -> list[str]:
        limits = self.variables.limits(enclosing, rectangular=False)
        indices = [*enclosing, self.variables.local("i")]
        directive = self.random.choice(["", "", "", "!$acc loop", "!$acc loop auto"])
        lines = [directive, f"do {indices[-1]} = {limits}"]
        is_innermost = len(indices) == self.depth or self.chance(0.15)
        if not is_innermost:
            lines += self.statement(indices) if self.chance(0.25) else []
            lines += self.loop(indices)
        for _ in range(self.random.randint(1, 2) if is_innermost else self.chance(0.25)):
            lines += self.statement(indices)
        return [*lines, "end do"]

    def subscripts(self, array: Array, indices: list[str]) -> list[str]:
        if array.rank == len(indices) and self.chance(0.75):
            return indices[::-1]
        return self.variables.subscripts(array, indices)

    def value(self, indices: list[str], must_have: str = "") -> str:
        array = self.random.choice(self.arrays)
        known = [array.read(self.subscripts(array, indices))] * 2
        known.append(f"modulo({self.random.choice(self.scalars)}, 99)")
        return self.variables.expression(indices, known, must_have)

    def statement(self, indices: list[str]) -> list[str]:
        array, scalar = self.random.choice(self.arrays), self.random.choice(self.scalars)
        choice = self.random.random()
        if choice < 0.15:
            store = array.write(self.subscripts(array, indices), self.value(indices, scalar))
            return [f"{scalar} = {self.value(indices)}", store]
        if choice < 0.22:
            return [f"if ({self.value(indices)} > 400) {scalar} = {self.value(indices)}"]
        if choice < 0.4:
            form = self.random.choice(["{} + modulo({}, 9)", "max({}, {})", "ieor({}, {})"])
            return [f"{scalar} = {form.format(scalar, self.value(indices))}"]
        return [array.write(self.subscripts(array, indices), self.value(indices))]

    def array_syntax(self) -> str:
        target = self.random.choice(self.arrays)
        source = self.random.choice([array for array in self.arrays if array.rank == target.rank])

        def section() -> list[str]:
            ranges = ["1:n", "1:n", "1:n", "2:n+1", "0:n-1", "n:1:-1"]
            return [self.random.choice(ranges) for _ in range(target.rank)]

        values = f"modulo(3*{source.read(section())} + p, 1009)"
        choice = self.random.random()
        if choice < 0.2:
            intrinsic = self.random.choice(["sum", "maxval"])
            return f"{self.random.choice(self.scalars)} = modulo({intrinsic}({values}), 1009)"
        if choice < 0.35:
            return f"where ({source.read(section())} > 0) {target.write(section(), values)}"
        return target.write(section(), values)
