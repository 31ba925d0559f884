"""Loop nests whose directives say what is parallel. Their bodies have no races."""

from dataclasses import dataclass, field, replace

from variables import Reduction, Variables

LEVELS = ["gang", "worker", "vector"]


@dataclass(frozen=True)
class Place:
    """Where in a nest code stands."""

    indices: list[str] = field(default_factory=list)
    # Scalars that have a value here.
    known: list[str] = field(default_factory=list)
    # Each loop from here inwards names these in a reduction clause.
    reductions: list[Reduction] = field(default_factory=list)
    free_levels: list[str] = field(default_factory=lambda: LEVELS)


class StatedNest:
    """The loops of one compute construct."""

    def __init__(self, variables: Variables, construct: str, depth: int) -> None:
        self.variables = variables
        self.random = variables.random
        self.construct = construct
        self.depth = depth
        # If not, every gang would repeat the updates, so there must be only one.
        self.gangs_share_all = True

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def loop(self, place: Place) -> tuple[list[str], list[str]]:
        """The clauses of a loop's directive, and the loop."""
        room = self.depth - len(place.indices)
        count = self.random.randint(1, room) if self.chance(0.4) else 1
        clauses, free_levels = self.schedule(place, count)
        indices, lines = list(place.indices), []
        for _ in range(count):
            limits = self.variables.limits(place.indices, rectangular=count > 1)
            indices.append(self.variables.local("i", self.random.choice(["integer", "integer(8)"])))
            lines.append(f"do {indices[-1]} = {limits}")
        private: list[str] = []
        lines += self.body(replace(place, indices=indices, free_levels=free_levels), private)
        clauses += [f"private({name})" for name in private]
        clauses += [reduction.clause for reduction in place.reductions]
        return clauses, lines + ["end do"] * count

    def schedule(self, place: Place, count: int) -> tuple[list[str], list[str]]:
        """A loop's scheduling clauses, and the levels that it leaves to the loops inside it."""
        clauses = []
        if count > 1:
            sizes = ", ".join(self.random.choice(["2", "8", "*"]) for _ in range(count))
            forms = [f"collapse({count})"] * 3 + [f"collapse(force: {count})", f"tile({sizes})"]
            clauses.append(self.random.choice(forms))
        is_outermost = not place.indices
        if self.chance(0.12):
            self.gangs_share_all &= not is_outermost
            return [*clauses, "seq"], [level for level in place.free_levels if level != "gang"]
        if self.construct == "kernels" or self.chance(0.2):
            clauses.append("independent")
        levels = [level for level in place.free_levels if self.chance(0.45)]
        if is_outermost and levels and "gang" not in levels:
            self.gangs_share_all = False
        for level in levels:
            is_static = level == "gang" and self.chance(0.25)
            size = self.random.choice(["1", "3", "two", "*"])
            clauses.append(f"gang(static: {size})" if is_static else level)
        used = LEVELS.index(levels[-1]) if levels else 0
        return clauses, [level for level in place.free_levels if LEVELS.index(level) > used]

    def body(self, place: Place, private: list[str]) -> list[str]:
        lines: list[str] = []
        if self.chance(0.5):
            lines, place = self.temporary(place, private)
        if self.construct != "kernels" and self.chance(0.15):
            lines.append(f"if (modulo({self.value(place)}, 4) == 0) cycle")
        if self.chance(0.25):
            more, place = self.scratch_array(place, private)
            lines += more
        if self.construct != "kernels" and self.chance(0.2):
            more, place = self.search(place, private)
            lines += more
        if len(place.indices) < self.depth:
            more, place = self.inner_loop(place, private)
            lines += more
        if len(place.indices) == self.depth or self.chance(0.6):
            lines += self.update(place)
        for reduction in place.reductions:
            if self.chance(0.7):
                lines.append(reduction.update(self.value(place), f"int({place.indices[-1]})"))
        if self.chance(0.15):
            bin = f"{self.variables.counter(is_array=True)}(1 + modulo({self.value(place)}, 5))"
            lines += ["!$acc atomic update", f"{bin} = {bin} + 1"]
        return lines

    def value(self, place: Place, must_have: str = "") -> str:
        return self.variables.expression(place.indices, place.known, must_have)

    def scalar(self, private: list[str]) -> str:
        """One that each iteration writes before it reads is private, listed or not."""
        name = self.variables.local("t")
        if self.chance(0.6):
            private.append(name)
        return name

    def temporary(self, place: Place, private: list[str]) -> tuple[list[str], Place]:
        name = self.scalar(private)
        line = self.random.choice([f"{name} = %s", f"call halve(%s, {name})"]) % self.value(place)
        return [line], replace(place, known=[*place.known, name])

    def scratch_array(self, place: Place, private: list[str]) -> tuple[list[str], Place]:
        name = self.variables.local("w", shape=self.random.choice(["(0:3)", "(-1:2*two)"]))
        private.append(self.random.choice([name, name, f"{name}(0:3)"]))
        index = self.variables.local("k")
        element = f"{name}(modulo(int({place.indices[-1]}), 4))"
        lines = [f"do {index} = 0, 3", f"{name}({index}) = {self.value(place, index)}", "end do"]
        lines.append(f"{element} = {element} + 1")
        return lines, replace(place, known=[*place.known, element, f"{name}(2)"])

    def search(self, place: Place, private: list[str]) -> tuple[list[str], Place]:
        name = self.scalar(private)
        lines = [f"{name} = abs({self.value(place)})"]
        if self.chance(0.5):
            lines += [f"do while ({name} > 20)", f"{name} = {name} / 3", "end do"]
        else:
            index = self.variables.local("k")
            lines += [f"do {index} = 1, 6", f"if ({index}**3 > {name}) exit", "end do"]
            lines.append(f"{name} = {index}")
        return lines, replace(place, known=[*place.known, name])

    def inner_loop(self, place: Place, private: list[str]) -> tuple[list[str], Place]:
        lines: list[str] = []
        inside = place
        if self.chance(0.4):
            operator = self.random.choice(["+", "max", "ieor"])
            partial = Reduction(self.scalar(private), "integer", operator, "")
            lines.append(f"{partial.name} = {self.value(place)}")
            inside = replace(place, reductions=[*place.reductions, partial])
            place = replace(place, known=[*place.known, partial.name])
        clauses, loop = self.loop(inside)
        return [*lines, " ".join(["!$acc loop", *clauses]), *loop], place

    def update(self, place: Place) -> list[str]:
        """Changes the iteration's own element, so that running it twice or never shows."""
        array = self.variables.array(len(place.indices))
        own = self.random.sample(place.indices, len(place.indices))

        def assignment() -> str:
            return array.write(own, self.value(place, array.read(own)))

        if self.chance(0.7):
            return [assignment()]
        choice = f"modulo({self.value(place)}, 3)"
        if self.construct == "kernels" or self.chance(0.5):
            return [f"if ({choice} == 0) then", assignment(), "else", assignment(), "end if"]
        cases = ["case (0)", assignment(), "case (1)", assignment()]
        return [f"select case ({choice})", *cases, "end select"]
