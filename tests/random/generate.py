#!/usr/bin/python3
"""Writes random OpenACC programs, which print the same with and without their directives.

Compare the two with `scripts/run-programs.py FOLDER --reference 'acc-flang -fno-openacc'`.
"""

import argparse
import textwrap
from pathlib import Path
from random import Random

from stated import Place, StatedNest
from unstated import UnstatedCode
from variables import LOW, Array, Variables

CASES = 2
# Values of n for each depth. The largest are enough work to be shared among threads.
SIZES = {1: [0, 1, 37, 9000, 9000], 2: [1, 13, 110, 110], 3: [2, 7, 24, 24]}

SUPPORT = """
pure integer function mix(x)
!$acc routine seq
integer, intent(in) :: x
mix = modulo(5*x, 101)
end function
subroutine halve(x, half)
!$acc routine seq
integer :: x, half
half = x / 2
end subroutine
""".strip().splitlines()

FOR_EACH_TYPE = """
subroutine fill_{suffix}(a, n, seed)
integer :: n, seed, i
{type} :: a(n)
do i = 1, n
a(i) = modulo(37*i + seed, 211) - 100
end do
end subroutine
subroutine show_{suffix}(a, n)
integer :: n, i
{type} :: a(n)
integer(8) :: hash
hash = 0
do i = 1, n
hash = modulo(31*hash + int(a(i), 8), 1000000007_8)
end do
print *, hash
end subroutine
""".strip()


def stated_construct(variables: Variables, depth: int) -> tuple[str, list[str], list[str]]:
    """A construct's name, its clauses, and its code."""
    random = variables.random
    name = random.choice(["parallel", "parallel", "parallel", "kernels", "serial"])
    reductions = [variables.reduction(may_be_array=True) for _ in range(random.randint(0, 2))]
    nest = StatedNest(variables, name, depth)
    loop_clauses, lines = nest.loop(Place(reductions=reductions))
    clauses = []
    if name != "serial":
        if name == "parallel" and not nest.gangs_share_all:
            clauses.append("num_gangs(1)")
        elif random.random() < 0.5:
            clauses.append(f"num_gangs({random.choice(['1', '3', '7', 'two', '100'])})")
        sizes = ["num_workers(4)", "vector_length(32)"]
        clauses += [size for size in sizes if random.random() < 0.2]
    if name != "kernels" and random.random() < 0.2:
        clauses.append("firstprivate(p)")
    if random.random() < 0.6:
        return f"{name} loop", clauses + loop_clauses, lines
    if name != "kernels":
        clauses += [reduction.clause for reduction in reductions]
    return name, clauses, [" ".join(["!$acc loop", *loop_clauses]), *lines]


def with_data_clauses(
    variables: Variables, name: str, clauses: list[str], code: list[str]
) -> list[str]:
    """The construct, with its arrays mapped in one of the ways that give the serial result."""
    random = variables.random
    mapped = [
        f"{'copyin' if array in variables.inputs else 'copy'}({array.reference})"
        for array in variables.arrays
    ]
    style = random.choice(["implicit", "listed", "data", "enter"]) if mapped else "implicit"
    before, after = [], []
    if style == "listed":
        clauses += [clause for clause in mapped if random.random() < 0.7]
    elif style == "data":
        before, after = [" ".join(["!$acc data", *mapped])], ["!$acc end data"]
    elif style == "enter":
        names = ", ".join(array.reference for array in variables.arrays)
        before, after = [f"!$acc enter data copyin({names})"], [f"!$acc exit data copyout({names})"]
        clauses += [f"present({names})"] if random.random() < 0.5 else []
    if not before and random.random() < 0.2:
        clauses.append(random.choice(["if(p > 50)", "self(p > 50)"]))
    if random.random() < 0.25:
        clauses.append(random.choice(["async", "async(1)", "async(two)"]))
        after.insert(0, "!$acc wait")
    end = [] if name.endswith("loop") else [f"!$acc end {name}"]
    return [*before, " ".join([f"!$acc {name}", *clauses]), *code, *end, *after]


def dummy_declaration(array: Array) -> str:
    if array.storage in ("allocatable", "pointer"):
        return f"{array.type}, {array.storage} :: {array.name}({array.shape(':')})"
    bounds = f"{LOW}:{array.high if array.storage == 'explicit' else ''}"
    return f"{array.type} :: {array.name}({array.shape(bounds)})"


def caller(name: str, variables: Variables, size: int) -> list[str]:
    """Makes the arrays, runs the case, and prints a hash of each."""
    head = [f"subroutine run_{name}()", f"type({name}_record) :: record", "integer :: n"]
    start, end, arguments = [f"n = {size}"], [], []
    for seed, array in enumerate(variables.arrays):
        bounds = [f"{LOW}:{array.high}"] * array.rank
        actual = [":"] * array.rank
        if array.storage == "strided":
            bounds[0], actual[0] = f"2*({array.high}+{1 - LOW})", "::2"
        elif array.storage == "reversed":
            actual[-1] = f"{array.high}:{LOW}:-1"
        if array.storage != "component":
            attribute = "pointer" if array.storage == "pointer" else "allocatable"
            head.append(f"{array.type}, {attribute} :: {array.name}({array.shape(':')})")
            is_whole = set(actual) == {":"}
            arguments.append(array.name + ("" if is_whole else f"({', '.join(actual)})"))
        suffix = "real" if array.is_real else "integer"
        whole = f"{array.reference}, size({array.reference})"
        start.append(f"allocate({array.reference}({', '.join(bounds)}))")
        start.append(f"call fill_{suffix}({whole}, {seed})")
        end.append(f"call show_{suffix}({whole})")
    scalars = ["n", str(variables.random.randint(0, 100)), "2", "record"]
    return [*head, *start, f"call {name}({', '.join(scalars + arguments)})", *end, "end subroutine"]


def case(name: str, random: Random) -> tuple[list[str], list[str]]:
    """A case's type and its procedures."""
    variables, depth = Variables(random), random.randint(1, 3)
    if random.random() < 0.3:
        gangs = ["num_gangs(5)"] if random.random() < 0.5 else []
        construct = "kernels", gangs, UnstatedCode(variables, depth).sequence()
    else:
        construct = stated_construct(variables, depth)
    code = with_data_clauses(variables, *construct)

    components = [array for array in variables.arrays if array.storage == "component"]
    dummies = [array for array in variables.arrays if array.storage != "component"]
    results = variables.results
    record = [
        f"type {name}_record",
        *(f"{one.type}, allocatable :: {one.name}({one.shape(':')})" for one in components),
        "end type",
    ]
    procedure = [
        f"subroutine {name}({', '.join(['n, p, two, record', *(one.name for one in dummies)])})",
        "integer :: n, p, two",
        f"type({name}_record) :: record",
        *map(dummy_declaration, dummies),
        *(f"{one.type} :: {one.name}{'(5)' if one.is_array else ''}" for one in results),
        *variables.locals,
        *(f"{one.name} = {one.start}" for one in results),
        *code,
        *(f"print *, {one.name}" for one in results),
        "end subroutine",
    ]
    return record, procedure + caller(name, variables, random.choice(SIZES[depth]))


def continued(line: str) -> str:
    """Breaks a line that is too long for free form."""
    indent = "!$acc " if line.startswith("!$acc") else "  "
    parts = textwrap.wrap(line, 110, subsequent_indent=indent, break_on_hyphens=False)
    return " &\n".join(parts)


def program(seed: int) -> str:
    random = Random(seed)
    names = [f"case{number}" for number in range(CASES)]
    cases = [case(name, random) for name in names]
    lines = ["module cases", "implicit none"]
    lines += [line for record, _ in cases for line in record]
    lines += ["contains", *SUPPORT]
    for suffix, kind in [("integer", "integer"), ("real", "real(8)")]:
        lines += FOR_EACH_TYPE.format(suffix=suffix, type=kind).splitlines()
    lines += [line for _, procedures in cases for line in procedures]
    lines += ["end module", "use cases", *(f"call run_{name}()" for name in names), "end"]
    return "".join(f"{continued(line)}\n" for line in lines if line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--count", type=int, default=100, help="(default: %(default)s)")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for seed in range(options.first, options.first + options.count):
        (options.folder / f"seed-{seed}.f90").write_text(program(seed))


if __name__ == "__main__":
    main()
