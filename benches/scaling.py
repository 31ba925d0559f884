#!/usr/bin/python3
"""Checks that lowering takes time and memory in proportion to its input. Run by `make bench`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

RUNS = 3
SMALL, LARGE = 5_000, 50_000
MOST_GROWTH = 12
MOST_OVER_READING = 3

ARRAY = "varPtr(%a : !llvm.ptr) varType(!llvm.array<8 x f64>)"
CLAUSE = "dataOperands(%v{n} : !llvm.ptr)"
DELETE = "acc.delete accPtr(%v{n} : !llvm.ptr)"
DIRECTIVES = [
    "acc.wait(%q : i32) if(%c)",
    "acc.init if(%c)",
    "acc.set default_async(%q : i32) if(%c)",
    f"%v{{n}} = acc.copyin {ARRAY} -> !llvm.ptr\n acc.enter_data if(%c) {CLAUSE}",
    f"%v{{n}} = acc.update_device {ARRAY} -> !llvm.ptr\n acc.update if(%c) {CLAUSE}",
    f"%v{{n}} = acc.create {ARRAY} -> !llvm.ptr\n"
    f"acc.data if(%c) {CLAUSE} {{ acc.terminator }}\n {DELETE}",
    f"%v{{n}} = acc.use_device {ARRAY} -> !llvm.ptr\n acc.host_data if(%c) {CLAUSE} {{\n"
    "llvm.call @use(%v{n}) : (!llvm.ptr) -> ()\n acc.terminator }",
    f"%v{{n}} = acc.present {ARRAY} -> !llvm.ptr\n acc.parallel if(%c) {CLAUSE} {{\n"
    f"llvm.store %q, %v{{n}} : i32, !llvm.ptr\n acc.yield }}\n {DELETE}",
    f"%v{{n}} = acc.getdeviceptr {ARRAY} -> !llvm.ptr\n acc.exit_data if(%c) {CLAUSE}\n {DELETE}",
    "scf.if %c { acc.shutdown if(%c) }",
]


class Cost(NamedTuple):
    """Processor time, which other load on the machine disturbs least, and peak memory."""

    seconds: float
    megabytes: float


def module(directives: int, per_function: int) -> str:
    lines = ["llvm.func @use(!llvm.ptr)"]
    for first in range(0, directives, per_function):
        lines.append(f"llvm.func @f{first}(%c: i1, %q: i32, %a: !llvm.ptr) {{")
        for n in range(first, min(directives, first + per_function)):
            lines.append(DIRECTIVES[n % len(DIRECTIVES)].replace("{n}", str(n)))
        lines.append("llvm.return }")
    return "\n".join(lines)


def cost(command: list[str]) -> Cost:
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure(per_function: int, folder: Path) -> list[Cost]:
    """The best costs of lowering the two sizes, and of reading and printing the larger result."""
    commands = []
    for size in SMALL, LARGE:
        source = folder / f"{size}.mlir"
        source.write_text(module(size, per_function))
        commands.append(["acc-opt", "--acc-to-llvm", str(source), "-o", str(folder / "lowered")])
    commands.append(["mlir-opt", str(folder / "lowered"), "-o", str(folder / "printed")])
    runs = [[cost(command) for command in commands] for _ in range(RUNS)]
    return [
        Cost(min(each.seconds for each in costs), min(each.megabytes for each in costs))
        for costs in zip(*runs)
    ]


def main() -> None:
    print(f"Lowering if-guarded directives: processor time and memory, best of {RUNS} runs")
    print(f"{'':22}{SMALL:>9}{LARGE:>9}{'growth':>9}{'mlir-opt':>10}{'ratio':>8}")
    within_limits = True
    for shape, per_function in ("one function", LARGE), ("10 a function", 10):
        with tempfile.TemporaryDirectory() as folder:
            costs = measure(per_function, Path(folder))
        for unit, (small, large, reading) in zip(("s", "MB"), zip(*costs)):
            growth, ratio = large / small, large / reading
            print(
                f"{f'{shape}, {unit}':22}{small:9.2f}{large:9.2f}{growth:8.1f}x"
                f"{reading:10.2f}{ratio:7.2f}x",
                flush=True,
            )
            within_limits &= growth <= MOST_GROWTH and ratio <= MOST_OVER_READING
    if not within_limits:
        sys.exit(f"growth is over {MOST_GROWTH}, or the ratio to mlir-opt over {MOST_OVER_READING}")


if __name__ == "__main__":
    main()
