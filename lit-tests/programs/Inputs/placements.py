#!/usr/bin/python3
"""Writes a program for each kind of Fortran statement, which has it in each place in a construct.

Every statement changes only `a(i, j)` and the temporaries `k` and `w`. A program prints `a` after
each place, so its output must be that of the serial build.
"""

import argparse
import re
from pathlib import Path

X = "a(i, j)"
STATEMENTS = {
    "if": f"if ({X} > 5) {X} = 0|if (i > j) then|{X} = 1|else if (i == j) then|{X} = 2|end if",
    "select-case": f"select case (i)|case (1)|{X} = 7|case (2:3)|{X} = j|end select",
    "do": f"do k = i, 1, -1|{X} = {X} + k|end do|{X} = {X} * k + 1",
    "do-while": f"do while ({X} < 20)|{X} = {X} + i|end do",
    "endless-do": f"do|{X} = {X} + j|if ({X} > 15) exit|end do",
    "exit": f"do k = 1, 9|if (k > i) exit|end do|{X} = k",
    "cycle": f"do k = 1, 4|if (k == i) then|{X} = 2 * {X}|cycle|end if|{X} = {X} + k|end do",
    "labelled-do": f"do 10 k = 1, 3|if (k == j) goto 10|{X} = {X} + k|10 continue",
    "goto-forward": f"if (i == 2) goto 10|{X} = -j|10 continue",
    "goto-back": f"10 {X} = {X} + i|if ({X} < 12) goto 10",
    "computed-goto": f"goto (10, 20), i|{X} = 1|10 {X} = {X} + 2|20 {X} = 3 * {X}",
    "arithmetic-if": f"if (i - j) 10, 20, 10|10 {X} = i|20 {X} = {X} + 1",
    "block": f"own: block|integer :: k(2)|k = i|if (j == 1) exit own|{X} = k(2)|end block own",
    "associate": f"associate (i => {X}, k => i + j)|i = i + k|end associate",
    "arrays": f"w = [i, j, 3]|where (w > 2) w = -w|forall (k = 1:2) w(k) = w(k + 1)|{X} = sum(w)",
    "concurrent": f"w = 0|do concurrent (k = 1:3, k /= i)|w(k) = k|end do|{X} = w(1) + w(3)",
    "call": f"call bump({X}, j)|{X} = twice({X})",
    "alternate-return": f"call choose(i, *10)|{X} = 0|10 {X} = {X} + 1",
    "stop": f"if ({X} > 999) stop 3|{X} = i|if (i > 999) then|error stop|end if",
    "idle": f"continue|10 format (i5)|{X} = j|20 continue",
    "hint": f"!dir$ ivdep|!dir$ unroll 2|do k = 1, 2|{X} = {X} + k|end do",
    "atomic": f"!$acc atomic|{X} = {X} + i|!$acc atomic capture|k = {X}|{X} = 1|!$acc end atomic|"
    f"{X} = {X} + k",
    "loop": f"!$acc loop seq private(w)|do 10 k = 1, 3|w = k|10 {X} = {X} + w(2)|!$acc end loop",
    "loop-exit": f"!$acc loop seq|do k = 1, 5|if (k > i) exit|{X} = {X} + k|end do",
    "loop-goto": f"!$acc loop seq|do k = 1, 2|if (k == j) goto 10|end do|{X} = 0|10 continue",
    "loop-while": f"!$acc loop seq|do while ({X} < 20)|{X} = {X} + i|end do",
    "loop-again": f"10 continue|!$acc loop seq|do k = 1, 2|{X} = {X} + k|if ({X} < 9) goto 10|"
    "end do",
}

OWN = "private(k, w)"
NEST = "do j = 1, 3|do i = 1, 4|@|end do|end do"
ROWS = "do i = 1, 4|a(i, j) = a(i, j) + 1|end do"
PLACES = [
    f"!$acc parallel loop {OWN}|{NEST}",
    f"!$acc parallel loop collapse(2) {OWN}|{NEST}",
    f"!$acc kernels loop independent tile(2, 2) {OWN}|{NEST}",
    f"!$acc serial loop|{NEST}",
    f"!$acc kernels|{NEST}|!$acc end kernels",
    f"!$acc parallel loop gang|do j = 1, 3|!$acc loop vector {OWN}|do i = 1, 4|@|end do|end do",
    f"!$acc parallel loop {OWN}|do j = 1, 3|!$acc loop seq|do i = 1, 4|@|end do|end do",
    f"!$acc parallel loop gang {OWN}|do j = 1, 3|i = 2|@|!$acc loop vector|{ROWS}|end do",
    f"!$acc parallel loop collapse(force: 2) {OWN}|do j = 1, 3|{ROWS}|i = 3|@|end do",
    f"!$acc parallel loop {OWN}|do j = 1, 3|i = j|if (j > 1) then|@|end if|end do",
    f"!$acc parallel loop {OWN}|do j = 1, 3|i = j|select case (j)|case (2:)|@|end select|end do",
    "!$acc serial|@|!$acc end serial",
    f"!$acc parallel num_gangs(1)|!$acc loop vector|{ROWS}|i = 1|@|!$acc end parallel",
    f"!$acc kernels|@|{ROWS}|!$acc end kernels",
    f"!$acc data copy(a)|!$acc kernels|{ROWS}|i = 3|@|!$acc end kernels|!$acc end data",
    "!$acc data create(w)|@|!$acc end data",
    f"do|block|!$acc parallel loop {OWN}|{NEST}|end block|if (a(1, 1) < 999) exit|end do",
]
IN_ROUTINE = f"!$acc routine vector|!$acc loop vector {OWN}|do i = 1, 4|@|end do"

START = """module places
implicit none
contains
pure subroutine bump(x, by)
!$acc routine seq
integer, intent(inout) :: x
integer, intent(in) :: by
x = x + by
end subroutine
pure integer function twice(x)
!$acc routine seq
integer, intent(in) :: x
twice = 2 * x
end function
subroutine choose(x, *)
!$acc routine seq
integer :: x
if (x == 2) return 1
end subroutine
"""


def procedure(name: str, code: str) -> str:
    lines = f"subroutine {name}(a, j)|integer :: a(4, 3), w(3), i, j, k|{code}|end subroutine|"
    return lines.replace("|", "\n")


def program(statement: str) -> str:
    by_gang = "!$acc parallel loop gang|do j = 1, 3|call routine(a, j)|end do"
    text = START + procedure("routine", IN_ROUTINE.replace("@", statement))
    calls = ""
    for number, place in enumerate([*PLACES, by_gang]):
        text += procedure(f"place{number}", "i = 2|" + place.replace("@", statement))
        calls += f"a = reshape([(j, j = 1, 12)], [4, 3])\nj = 2\ncall place{number}(a, j)\n"
        calls += f"print '(13i5)', {number}, a\n"
    return f"{text}end module\nuse places\ninteger :: a(4, 3)\n{calls}end\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a pattern for the kinds of statement")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name, statement in STATEMENTS.items():
        if re.search(arguments.only, name):
            (arguments.folder / f"{name}.f90").write_text(program(statement))


if __name__ == "__main__":
    main()
