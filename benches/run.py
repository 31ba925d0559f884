#!/usr/bin/python3
"""Times the kernels in cpu/ as built by acclower and by its peers, and can draw the result."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import chart

KERNELS = Path(__file__).resolve().with_name("cpu")
FLAGS = ["-O3", "-march=native"]
OURS = "acclower"
AGAIN = "the same program, to show the noise"
# It measures launches, so the mean leaves it out.
TINY = "tiny"

# For these kernels, an operation that only the main loop has, in its packed form on x86 or Arm.
PACKED_OPERATIONS = {
    "jacobi": r"\bv?maxpd\b|\bfmax(nm)?\s+[vz]\d",
    "nbody": r"\bv?r?sqrt(14)?ps\b|\bfsqrt\s+[vz]\d",
}


def compilers(source: Path, gcc_folder: Path) -> dict[str, list[str]]:
    """The command of each build."""
    is_c = source.suffix == ".c"
    gcc = str(gcc_folder / ("gcc" if is_c else "gfortran"))
    llvm = "clang" if is_c else "flang"
    return {
        OURS: [f"acc-{llvm}"],
        "GCC acc": [gcc, "-fopenacc"],
        "GCC omp": [gcc, "-fopenmp"],
        "LLVM omp": [llvm, "-fopenmp", "-fveclib=libmvec", "-frtlib-add-rpath"],
    }


def output_of(*command: object, folder: Path | None = None) -> str:
    """Runs a command, and ends the benchmark if it fails."""
    words = [str(word) for word in command]
    result = subprocess.run(words, cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{' '.join(words)} failed with status {result.returncode}")
    return result.stdout


def kernel_code(program: Path) -> str:
    """The disassembly of the program's kernels."""
    functions = output_of("llvm-objdump", "--disassemble", program).split("\n\n")
    return "\n".join(code for code in functions if ".acc.kernel" in code.partition("\n")[0])


def build(source: Path, folder: Path, gcc_folder: Path) -> dict[str, Path]:
    """Each program checks its own result, and prints its time."""
    rest = [source, "-lm"] if source.suffix == ".c" else [KERNELS / "harness.f90", source]
    programs = {}
    for name, command in compilers(source, gcc_folder).items():
        programs[name] = folder / f"{source.name} {name}"
        output_of(*command, "-w", *FLAGS, *rest, "-o", programs[name], folder=folder)
    if not re.search(PACKED_OPERATIONS.get(source.stem, ""), kernel_code(programs[OURS])):
        sys.exit(f"{source.name}: the kernel is not vectorised")
    return programs | {AGAIN: programs[OURS]}


def best_seconds(programs: dict[str, Path], runs: int) -> dict[str, float]:
    # Taking turns spreads the machine's other load over all of them.
    rounds = [{name: float(output_of(programs[name])) for name in programs} for _ in range(runs)]
    return {name: min(times[name] for times in rounds) for name in programs}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="KERNEL", help="such as triad or triad.c (default: all)")
    add("--gcc", type=Path, default=Path("/usr/bin"), metavar="FOLDER", help="holds gfortran")
    add("--runs", type=int, default=15, help="(default: %(default)s)")
    add("--chart", type=Path, metavar="FILE", help="write an SVG chart of the Fortran kernels")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    sources = sorted(KERNELS.iterdir(), key=lambda source: (source.suffix == ".c", source.name))
    sources = [source for source in sources if source.stem != "harness"]
    labelled = {source.name if source.suffix == ".c" else source.stem: source for source in sources}
    print(f"Best of {options.runs} on {len(os.sched_getaffinity(0))} cores, with {' '.join(FLAGS)}")
    print("| Kernel | acclower, ms | GCC's OpenACC | GCC's OpenMP | LLVM's OpenMP | Noise |")
    print("| --- |" + " ---: |" * 5)
    ratios = {}
    for label in options.names or labelled:
        with tempfile.TemporaryDirectory() as folder:
            programs = build(labelled[label], Path(folder), options.gcc.absolute())
            seconds = best_seconds(programs, options.runs)
        ours, again = seconds.pop(OURS), seconds.pop(AGAIN)
        columns = "".join(f" {theirs / ours:.2f} |" for theirs in seconds.values())
        noise = abs(again / ours - 1)
        print(f"| `{label}` | {1000 * ours:.2f} |{columns} {noise:.0%} |", flush=True)
        if not label.endswith(".c"):
            ratios[label] = min(seconds["GCC omp"], seconds["LLVM omp"]) / ours
    if long := [ratio for label, ratio in ratios.items() if label != TINY]:
        mean = statistics.geometric_mean(long)
        print(f"Against the faster OpenMP in Fortran, without `{TINY}`: geometric mean {mean:.2f}")
    if options.chart:
        options.chart.write_text(chart.draw(ratios), encoding="utf-8")


if __name__ == "__main__":
    main()
