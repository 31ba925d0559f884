#!/usr/bin/python3
"""Times each program in this folder as built by acc-flang and by gfortran. Run by `make bench`."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

RUNS = 15
FLAGS = ["-O3", "-march=native"]
COMPILERS = {"acc-flang": FLAGS, "gfortran": [*FLAGS, "-fopenacc"]}

# For each program, an operation that only its main loop has, in its packed form on x86 or Arm.
PACKED_OPERATIONS = {
    "jacobi": r"\bv?maxpd\b|\bfmax(nm)?\s+[vz]\d",
    "nbody": r"\bv?r?sqrt(14)?ps\b|\bfsqrt\s+[vz]\d",
}


def output_of(*command: object) -> str:
    """Runs a command, and ends the benchmark if it fails."""
    words = [str(word) for word in command]
    result = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{' '.join(words)} failed with status {result.returncode}")
    return result.stdout


def kernel_code(program: Path) -> str:
    """The disassembly of the program's kernels."""
    functions = output_of("llvm-objdump", "--disassemble", program).split("\n\n")
    return "\n".join(code for code in functions if ".acc.kernel" in code.partition("\n")[0])


def best_seconds(name: str, folder: Path) -> dict[str, float]:
    """Builds a program with each compiler. It checks its own result, and prints its time."""
    source = Path(__file__).with_name(f"{name}.f90")
    for compiler, flags in COMPILERS.items():
        output_of(compiler, *flags, source, "-o", folder / compiler)
    if not re.search(PACKED_OPERATIONS[name], kernel_code(folder / "acc-flang")):
        sys.exit(f"{name}: the kernel is not vectorised")

    times: dict[str, list[float]] = {compiler: [] for compiler in COMPILERS}
    # Taking turns spreads the machine's other load over both.
    for _ in range(RUNS):
        for compiler in COMPILERS:
            times[compiler].append(float(output_of(folder / compiler)))
    return {compiler: min(seconds) for compiler, seconds in times.items()}


def main() -> None:
    print(f"Best of {RUNS} runs on {len(os.sched_getaffinity(0))} cores, with {' '.join(FLAGS)}")
    print(f"{'program':8}{'acc-flang':>12}{'gfortran':>12}{'speed-up':>10}")
    for name in PACKED_OPERATIONS:
        with tempfile.TemporaryDirectory() as folder:
            seconds = best_seconds(name, Path(folder))
        ours, theirs = seconds["acc-flang"], seconds["gfortran"]
        print(f"{name:8}{ours:10.3f} s{theirs:10.3f} s{theirs / ours:9.2f}x", flush=True)


if __name__ == "__main__":
    main()
