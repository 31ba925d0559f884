#!/usr/bin/python3
"""Prints a kernel that computes with integers of odd widths, or else what it must print."""

import operator
import random
import sys
from collections.abc import Callable

WORD = 2**64
OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": operator.lshift,
    "lshr": operator.rshift,
}


def cases() -> list[tuple[int, str, int, int]]:
    """The width, the operation and its operands."""
    generator = random.Random(1)
    found = []
    for bits in [3, 33, 65, 100, 127]:
        for name in OPERATIONS:
            counts = sorted(count for count in {0, 1, 63, 64, bits - 1} if count < bits)
            numbers = [generator.getrandbits(bits), 2**bits - 1]
            for right in counts if "sh" in name else numbers:
                found.append((bits, name, generator.getrandbits(bits), right))
    return found


def kernel() -> None:
    print('@format = private constant [9 x i8] c"%lx %lx\\0A\\00"')
    print("declare i32 @printf(ptr, ...)\ndefine spir_kernel void @k(i32 %zero) {")
    print("  %wide = zext i32 %zero to i128")
    for n, (bits, name, left, right) in enumerate(cases()):
        # The argument keeps the operation from being folded.
        print(f"""  %whole{n} = or i128 %wide, {left}
  %left{n} = trunc i128 %whole{n} to i{bits}
  %result{n} = {name} i{bits} %left{n}, {right}
  %signed{n} = sext i{bits} %result{n} to i128
  %upper{n} = lshr i128 %signed{n}, 64
  %high{n} = trunc i128 %upper{n} to i64
  %low{n} = trunc i128 %signed{n} to i64
  call i32 (ptr, ...) @printf(ptr @format, i64 %high{n}, i64 %low{n})""")
    print("  ret void\n}")


def answers() -> None:
    for bits, name, left, right in cases():
        result = OPERATIONS[name](left, right) % 2**bits
        signed = result - (result >> (bits - 1) << bits)
        print(f"{signed // WORD % WORD:x} {signed % WORD:x}")


if __name__ == "__main__":
    {"kernel": kernel, "answers": answers}[sys.argv[1]]()
