"""A loop for `kernels` that would be independent, but for one dependence that is easy to miss."""

from model import (
    INT, LONG, UNSIGNED, Assign, Block, Call, Code, Convert, Element, Loop, N, Operation, Point,
    Range, Storage, Variable, as_int,
)
from variables import Variables, store

# Those that no other array can overlap, in either language.
DISTINCT = [Storage.GLOBAL, Storage.EXPLICIT, Storage.ALLOCATABLE]


def disguised_loop(variables: Variables) -> Code:
    """Nothing, if no form is chosen."""
    choices = variables.choices
    index = variables.undeclared("i", choices.pick([INT, LONG]))
    loop = Loop(index, Range(1, N), [], declares_index=True)

    def array() -> Variable:
        return variables.array(1, storage=choices.pick(DISTINCT))

    def recurrence(target: Element, source: Element) -> Code:
        return [store(target, (3 * as_int(source) + as_int(index)) % 1009 - 500)]

    if choices.form("wrapping", 0.25):
        element = array()[Operation("low byte", choices.pick([index, 64 * index, index + 200]))]
        if choices.form("unsigned", 0.5):
            element.subscripts = [Convert(UNSIGNED[2], index) * 65536 * 65536 + 3]
        loop.body = recurrence(element, element)
    elif choices.form("scalar-pointers", 0.3):
        subscript, pointer = variables.undeclared("k"), variables.undeclared("q")
        subscript.is_target, pointer.storage = True, Storage.VIEW
        element, target = array()[subscript], Operation("target", pointer)
        start: Code = [Assign(subscript, index), Point(pointer, subscript)]
        body: Code = [*start, Assign(target, target % 4), *recurrence(element, element)]
        loop.body = [Block([subscript, pointer], body)]
    elif choices.form("calls", 0.2):
        subscript = variables.local("k")
        element = array()[subscript]
        change = Call("halve", [as_int(index) % 8, Operation("address", subscript)])
        loop.body = [Assign(subscript, index), change, *recurrence(element, element)]
    elif choices.form("aliases", 0.5):
        base = array()
        loop.body = recurrence(variables.view(base, choices.between(1, 2))[index], base[index])
    elif choices.form("equivalence", 0.9):
        base = variables.array(1, storage=Storage.GLOBAL)
        loop.body = recurrence(variables.overlay(base, choices.between(1, 2))[index], base[index])
    return [loop] if loop.body else []
