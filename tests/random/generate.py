#!/usr/bin/python3
"""Writes random OpenACC programs, which print the same with and without their directives.

Compare the two with `scripts/run-programs.py FOLDER --reference 'acc-flang -fno-openacc'`.
Each line of output names its program's seed. To see one program alone, repeat the command
with `--first SEED --count 1`.
"""

import argparse
from pathlib import Path

from constructs import program
from forms import FORMS, Choices
from print_c import CPrinter
from print_fortran import FortranPrinter
from printer import Printer

PRINTERS: dict[str, Printer] = {"fortran": FortranPrinter(), "c": CPrinter()}
# The least probability of a form that was asked for by name, wherever it could stand.
FAVOURED = 0.4


def form_names(text: str) -> set[str]:
    names = set(filter(None, text.split(",")))
    if unknown := sorted(names - FORMS.keys()):
        raise argparse.ArgumentTypeError(f"there is no form '{unknown[0]}'; --help lists them")
    return names


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    table = [
        f"  {name:22}{form.description}" + f" ({form.languages[0]})" * (len(form.languages) == 1)
        for name, form in FORMS.items()
    ]
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="\n".join(["forms:", *table]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("folder", type=Path)
    add("--language", choices=PRINTERS, default="fortran", help="(default: %(default)s)")
    add("--first", type=int, default=0, help="the first seed (default: %(default)s)")
    add("--count", type=positive, default=100, help="of programs (default: %(default)s)")
    add("--per-file", type=positive, default=25, metavar="COUNT", help="(default: %(default)s)")
    add("--only", type=form_names, metavar="FORM,...", help="use no other forms, and these often")
    add("--without", type=form_names, default=set(), metavar="FORM,...", help="leave these out")
    options = parser.parse_args()
    if options.first < 0:
        parser.error("--first must not be negative")
    return options


def main() -> None:
    options = parse_options()
    printer = PRINTERS[options.language]
    allowed = {name for name, form in FORMS.items() if options.language in form.languages}
    allowed -= options.without
    least_probability = 0.0
    if options.only is not None:
        allowed, least_probability = allowed & options.only, FAVOURED
    options.folder.mkdir(parents=True, exist_ok=True)
    seeds = range(options.first, options.first + options.count)
    for start in range(0, options.count, options.per_file):
        batch = seeds[start:start + options.per_file]
        programs = [program(seed, Choices(seed, allowed, least_probability)) for seed in batch]
        name = f"seeds-{batch[0]}-{batch[-1]}" if len(batch) > 1 else f"seed-{batch[0]}"
        path = options.folder / (name + printer.SUFFIX)
        path.write_text("\n".join(printer.file(programs)) + "\n")


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        raise SystemExit(f"error: {error}")
