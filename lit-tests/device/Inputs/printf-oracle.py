#!/usr/bin/python3
"""Compares the lowering of printf with clang's, for CUDA and HIP, over a table of arguments.

clang compiles C; acc-translate gets IR whose arguments are not promoted yet. After the same
simplifications, each function must have the same instructions.
"""

import difflib
import itertools
import re
import subprocess
import sys

# The type in C, the type in IR, and the conversion.
TYPES = [
    ("bool", "i1", "%d"),
    ("signed char", "i8 signext", "%c"),
    ("unsigned char", "i8 zeroext", "%hhu"),
    ("short", "i16", "%hd"),
    ("unsigned short", "i16 zeroext", "%hu"),
    ("int", "i32", "%-4d"),
    ("long long", "i64", "%lld"),
    ("float", "float", "%.3f"),
    ("double", "double", "%g"),
    ("const char *", "ptr", "%s"),
    ("void *", "ptr", "%p"),
]
STAR = [("int", "i32", "%%%*"), ("const char *", "ptr", "s")]
CASES = [list(case) for count in range(3) for case in itertools.product(TYPES, repeat=count)]
CASES += [TYPES, TYPES[::-1] * 2, STAR]

# clang's options, and the address space of its string literals.
ORACLES = {
    "sm_90": (["-x", "cuda", "--cuda-feature=+ptx78"], 0),
    "gfx90a": (["-x", "hip", "-mprintf-kind=hostcall"], 4),
}


def output_of(command: list[str], text: str) -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def sources(space: int) -> tuple[str, str]:
    """Each case as a function in C++ and in IR."""
    device = 'extern "C" __attribute__((device))'
    c_lines = [f"{device} int printf(const char *, ...);"]
    ir_lines = [f"declare i32 @printf(ptr addrspace({space}), ...)"]
    for number, case in enumerate(CASES):
        text = "case " + "".join(conversion for _, _, conversion in case)
        declared = ", ".join(f"{c} a{i}" for i, (c, _, _) in enumerate(case))
        passed = "".join(f", a{i}" for i in range(len(case)))
        c_lines.append(f'{device} int f{number}({declared}) {{ return printf("{text}"{passed}); }}')
        values = [f"{ir} %a{i}" for i, (_, ir, _) in enumerate(case)]
        arguments = ", ".join([f"ptr addrspace({space}) @text{number}", *values])
        ir_lines += [
            f"@text{number} = private addrspace({space}) constant",
            f'  [{len(text) + 1} x i8] c"{text}\\00"',
            f"define i32 @f{number}({', '.join(values)}) {{",
            f"  %count = call i32 (ptr addrspace({space}), ...) @printf({arguments})",
            "  ret i32 %count",
            "}",
        ]
    return "\n".join(c_lines), "\n".join(ir_lines)


def bodies(module: str) -> list[str]:
    """The functions' instructions, with types and strings spelt out and hints removed."""
    passes = "-passes=function(sroa,instcombine<no-verify-fixpoint>,simplifycfg),strip"
    module = output_of(["opt", "-S", passes], module)
    meanings: dict[str, str] = dict(re.findall(r"^(%\S+) = type (.*)$", module, re.M))
    meanings |= dict(re.findall(r'^(@\S+) = .* c(".*")', module, re.M))
    found = []
    for body in re.findall(r"^define [^\n]*\n(.*?)^}", module, re.M | re.S):
        body = re.sub(r"@\d+\b|(?<=alloca )%\d+", lambda name: meanings[name[0]], body)
        found.append(re.sub(r" #\d+| nonnull| noundef|, !\w+ !\d+| *;.*", "", body))
    return found


def main() -> None:
    for architecture, (language, space) in ORACLES.items():
        c_source, ir_source = sources(space)
        target = f"--offload-arch={architecture}"
        clang = ["clang", *language, target, "--offload-device-only", "-nogpuinc", "-nogpulib"]
        clang += ["-S", "-emit-llvm", "-Xclang", "-disable-O0-optnone", "-ffp-contract=off"]
        clang += ["-w", "-", "-o", "-"]
        theirs = bodies(output_of(clang, c_source))
        tool = ["acc-translate", target, "--device-passes=lower-printf"]
        ours = bodies(output_of(tool, ir_source))
        for case, expected, found in zip(CASES, theirs, ours, strict=True):
            if expected != found:
                lines = difflib.unified_diff(expected.splitlines(), found.splitlines(), n=9)
                sys.exit("\n".join([f"{architecture}: {case}", *lines]))
        print(f"{architecture}: {len(ours)} cases agree")


if __name__ == "__main__":
    main()
