#!/usr/bin/python3
"""Times MLIR to PTX, libdevice included, against LLVM's own tools. Run by `make bench`."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

RUNS = 40
HERE = Path(__file__).resolve().parent


def output_of(command: str) -> str:
    """Runs a pipeline, and ends the benchmark if a part of it fails."""
    result = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command], stdout=subprocess.PIPE, text=True, check=False
    )
    if result.returncode != 0:
        sys.exit(f"{command} failed with status {result.returncode}")
    return result.stdout


def main() -> None:
    installer = shlex.quote(str(HERE.parent / "scripts/install-device-tools"))
    cuda = shlex.quote(output_of(f"{installer} --where").rstrip("\n") + "/main")
    source = shlex.quote(str(HERE / "translate.mlir"))
    commands = {
        "acc-translate": f"acc-translate {source} --offload-arch=sm_90 --cuda-path={cuda}"
        " -O3 --emit=asm",
        "LLVM's tools": f"mlir-translate --mlir-to-llvmir {source}"
        f" | llvm-link --only-needed --internalize --suppress-warnings"
        f" - {cuda}/nvvm/libdevice/libdevice.10.bc"
        " | opt -mcpu=sm_90 -O3 | llc -mcpu=sm_90 -O3",
    }
    for name, command in commands.items():
        if ".extern" in output_of(command):
            sys.exit(f"{name} left a function unlinked")
        output_of(f"{command} | {cuda}/bin/ptxas --gpu-name sm_90 - -o /dev/null")

    best = dict.fromkeys(commands, float("inf"))
    # Taking turns spreads the machine's other load over both.
    for _ in range(RUNS):
        for name, command in commands.items():
            start = time.perf_counter()
            output_of(command)
            best[name] = min(best[name], time.perf_counter() - start)

    print(f"MLIR to PTX: best of {RUNS} runs on {len(os.sched_getaffinity(0))} cores")
    for name, seconds in best.items():
        print(f"{name:14}{1000 * seconds:7.1f} ms")
    ours, theirs = best.values()
    print(f"{'speed-up':14}{theirs / ours:7.2f}x")


if __name__ == "__main__":
    main()
