#!/usr/bin/python3
"""Compares what ptxas says of our kernels and their peers. Usage: registers.py OURS PEER"""

import re
import subprocess
import sys

KERNELS = ["triad", "dot", "stencil"]
MOST_RATIO = 1.5


def usage(ptx: str, kernel: str) -> tuple[int, int]:
    """A kernel's registers, and its bytes of stack and spills."""
    command = ["ptxas", "-v", "-arch", "sm_90", ptx, "-o", "/dev/null"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    part = next(part for part in report.split("entry function")[1:] if kernel in part.split()[0])
    before, after = part.split("Used ", 1)
    return int(after.split()[0]), sum(map(int, re.findall(r"(\d+) bytes (?:stack|spill)", before)))


def main() -> None:
    is_lean = True
    print(f"{'kernel':8}{'registers':>10}{'CUDA':>6}{'ratio':>7}{'stack':>7}")
    for kernel in KERNELS:
        (ours, stack), (theirs, _) = (usage(ptx, kernel) for ptx in sys.argv[1:])
        print(f"{kernel:8}{ours:10}{theirs:6}{ours / theirs:7.2f}{stack:7}")
        is_lean &= ours <= MOST_RATIO * theirs and stack == 0
    sys.exit(not is_lean)


if __name__ == "__main__":
    main()
