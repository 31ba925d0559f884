//! Under a data clause on `block(k)%v`, flang takes every `block(k)%v` for the component that the
//! clause found. That is wrong once `k` changes, so such a component is found again where it is used.

use super::captures::root_of;
use super::usage;
use crate::fir::{Declare, FirType, Flag, Trait};
use acclower::acc::Clause;
use acclower::ir::{Builder, Op, Value, ValueMap};

/// Makes the uses of `component` in `construct` follow its subscripts and pointers, if they change.
/// If not, the construct needs only that one component on the device.
pub(super) fn follow<'e>(component: Declare<'e>, construct: Op<'e>) {
    let mut route = Vec::new();
    find_route(component.0, &mut route);
    let mut inputs = route.iter().flat_map(|&op| inputs_of(op));
    let is_private = |user| Clause::of(user).is_some_and(Clause::is_privatising);
    if !inputs.any(|input| changes(input, construct))
        || component.users().into_iter().any(is_private)
    {
        return;
    }
    for user in construct.descendants() {
        let is_component = |value| Declare::of(value) == Some(component);
        if user.operands().into_iter().any(is_component) {
            user.remap_operands(&find_again(user, &route));
        }
    }
}

/// Lists the operations that lead from other variables to `op`, and then `op`.
fn find_route<'e>(op: Op<'e>, route: &mut Vec<Op<'e>>) {
    for source in op.operands().into_iter().filter_map(Value::definition) {
        if !source.is("hlfir.declare") && !source.is("fir.alloca") && !route.contains(&source) {
            find_route(source, route);
        }
    }
    route.push(op);
}

/// The variables whose value, or whose association if they are pointers, `op` depends on.
fn inputs_of(op: Op<'_>) -> Vec<Declare<'_>> {
    let operands = op.operands().into_iter();
    match op.name() {
        "fir.load" if op.result().ty().described().is_some() => {
            let variables = operands.filter_map(Declare::of);
            variables.filter(|found| found.is(Flag::Pointer)).collect()
        }
        "fir.load" | "fir.call" => operands.filter_map(root_of).collect(),
        _ => Vec::new(),
    }
}

fn changes<'e>(input: Declare<'e>, construct: Op<'e>) -> bool {
    let described = input.raw().ty().pointee().and_then(FirType::described);
    if described.is_some_and(|data| data.element().has(Trait::Record)) {
        let mut users = input.users().into_iter();
        return users.any(|user| user.is_inside(construct) && !user.is("fir.load"));
    }
    let mut results = input.0.results().into_iter();
    !results.all(|value| usage::is_only_read(value, construct))
}

/// Repeats `route` before `place`. Its declaration is kept only if it gives the component lower bounds.
fn find_again<'e>(place: Op<'e>, route: &[Op<'e>]) -> ValueMap<'e> {
    let (b, mut map) = (Builder::before(place), ValueMap::new());
    let copies: Vec<Op<'e>> = route.iter().map(|&op| b.clone_op(op, &mut map)).collect();
    let (old, new) = (route[route.len() - 1], Declare(copies[copies.len() - 1]));
    let mut values = new.0.results();
    if values.iter().all(|value| value.ty() == new.memory().ty()) {
        values.fill(new.memory());
        new.0.erase();
    }
    old.results().into_iter().zip(values).collect()
}
