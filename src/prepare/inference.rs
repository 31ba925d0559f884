//! `auto` loops. The front end vouches for their arrays; their scalars are judged here.

use crate::Result;
use crate::acc::{Acc, Clause, Directive, Group, Loop, NewClause, Operator, Recipe, RecipeKind};
use crate::analysis::effects::{self, Access};
use crate::analysis::idioms::selected_extremum;
use crate::analysis::liveness;
use crate::analysis::objects;
use crate::emit::Emitter;
use crate::ir::{self, Builder, Compare, Llvm, Op, Type, TypeExt, Value};

/// Why the scalars of the `auto` loop `found` keep it in order. If they do not, it gets the reduction
/// clauses that it then needs.
pub(super) fn obstacle<'e>(
    found: Loop<'e>,
    construct: Directive<'e>,
    emitter: &mut Emitter<'e>,
) -> Result<Option<String>> {
    let mut reductions = Vec::new();
    for address in written_variables(found) {
        let Some(data) = scalar_at(address) else {
            match address.defined_by(Llvm::Alloca) {
                Some(_) => continue,
                None => {
                    return Ok(Some(
                        "it writes a variable that its iterations share".into(),
                    ));
                }
            }
        };
        let ty = address.editor().storage(data.ty).unwrap_or(data.ty);
        let name = data
            .name
            .as_ref()
            .map_or("a scalar".into(), |name| format!("'{name}'"));
        if let Some(operator) =
            reduction_on(address, found, emitter)?.filter(|op| op.applies_to(data.ty))
        {
            reductions.push((data, operator));
        } else if liveness::is_read_before_written(found.0, address, ty) {
            return Ok(Some(format!(
                "{name} carries a value from one iteration to the next"
            )));
        } else if is_one_gangs(address, construct) && is_read_elsewhere(address, ty, found) {
            return Ok(Some(format!("the last value of {name} is used after it")));
        }
    }
    for (data, operator) in reductions {
        let clause = data.build(&Builder::before(found.0), Acc::Reduction);
        emitter.give_recipe(clause, RecipeKind::Reduction(operator))?;
        found.directive().push(Group::Reduction, clause.result());
        data.variable
            .replace_uses_where(clause.result(), |user| user.is_inside(found.0));
    }
    Ok(None)
}

/// The addresses that `found` writes as they are, with no subscript, unless it has its own copy.
fn written_variables(found: Loop<'_>) -> Vec<Value<'_>> {
    let own = found.0.operands();
    let mut addresses = found.0.captures();
    addresses.retain(|address| {
        let writes = |used| matches!(Access::of(used), Access::Write | Access::Reduce);
        let mut uses = address
            .uses()
            .into_iter()
            .filter(|used| used.op.is_inside(found.0));
        address.ty().is_pointer() && !own.contains(address) && uses.any(writes)
    });
    // An array's first element has the array's address.
    let is_array = |address: &Value<'_>| {
        Clause::defining(*address).is_some_and(|clause| {
            !clause.bounds().is_empty()
                || clause
                    .variable_type()
                    .array_parts()
                    .is_some_and(|(length, _)| length != 1)
        })
    };
    addresses.retain(|address| !is_array(address));
    addresses
}

fn scalar_at(address: Value<'_>) -> Option<NewClause<'_>> {
    if let Some(clause) = Clause::defining(address) {
        return clause.is_scalar().then(|| NewClause {
            variable: address,
            ..clause.to_new()
        });
    }
    let (ty, count) = ir::fixed_allocation(address.defined_by(Llvm::Alloca)?)?;
    let is_complex =
        matches!(ty.fields()[..], [real, imaginary] if real == imaginary && real.is_scalar());
    (count == 1 && (ty.is_scalar() || is_complex)).then(|| NewClause::whole(address, ty))
}

/// Whether other gangs would not see a write there. The kernels of `kernels` share its variables.
fn is_one_gangs<'e>(address: Value<'e>, construct: Directive<'e>) -> bool {
    let is_shared_local =
        construct.0.is(Acc::Kernels) && address.defined_by(Llvm::Alloca).is_some();
    objects::is_private(address, construct.0) && !is_shared_local
}

/// Whether code outside `found` may read what it left at `address`.
fn is_read_elsewhere<'e>(address: Value<'e>, ty: Type<'e>, found: Loop<'e>) -> bool {
    let sets_first = |op: Op<'e>| {
        let mut loops = op
            .ancestors()
            .filter(|outer| outer.is(Acc::Loop) && !found.0.is_inside(*outer));
        loops.any(|outer| !liveness::is_read_before_written(outer, address, ty))
    };
    let mut accesses = effects::accesses(address).into_iter();
    accesses
        .any(|(op, access)| access != Access::Write && !op.is_inside(found.0) && !sets_first(op))
}

/// The operator, if all that `found` does with the scalar at `address` is to accumulate into it.
fn reduction_on<'e>(
    address: Value<'e>,
    found: Loop<'e>,
    emitter: &Emitter<'e>,
) -> Result<Option<Operator>> {
    let mut operators = Vec::new();
    let (mut stores, mut reached) = (0, 0);
    for user in address
        .users()
        .into_iter()
        .filter(|op| op.is_inside(found.0))
    {
        match user.llvm() {
            Some(Llvm::Load) => {
                operators.push(accumulation(user));
                reached += 1;
            }
            Some(Llvm::Store) => stores += 1,
            _ if user.is(Acc::Reduction) => {
                operators.push(Recipe::of(Clause(user), &emitter.symbols)?.operator())
            }
            _ => return Ok(None),
        }
    }
    let agree = stores == reached && operators.windows(2).all(|pair| pair[0] == pair[1]);
    Ok(operators.pop().flatten().filter(|_| agree))
}

/// The operator that takes the value of `load` back to where it came from, and nowhere else.
pub(super) fn accumulation(load: Op<'_>) -> Option<Operator> {
    let address = load.operand(0);
    let (mut value, mut operator) = (load.result(), None);
    let store = loop {
        let (next, step) = match value.users()[..] {
            [store] if store.is(Llvm::Store) => break store,
            [user] => (user.results().pop()?, step_of(user, value)?),
            [a, b] => selection(a, b).or_else(|| selection(b, a))?,
            _ => return None,
        };
        if operator.is_some() && step.is_some() && operator != step {
            return None;
        }
        (value, operator) = (next, operator.or(step));
    };
    let mut between =
        std::iter::successors(load.next(), |op| op.next()).take_while(|&op| op != store);
    let is_at_once = store.block() == load.block()
        && !between.any(|op| op.operands().contains(&address) || !op.regions().is_empty());
    operator.filter(|_| store.operand(1) == address && is_at_once)
}

/// The operator that `op` applies to `value`, or none if it only converts a logical value.
fn step_of<'e>(op: Op<'e>, value: Value<'e>) -> Option<Option<Operator>> {
    let is_truth = value.ty().integer_width() == Some(1);
    let is_logical_step = |op: &Op<'e>| op.is(Llvm::And) || op.is(Llvm::Or);
    Some(Some(match op.llvm() {
        Some(Llvm::ICmp)
            if op.predicate() == Some(Compare::NotEqual) && op.operand(1).constant() == Some(0) =>
        {
            return op
                .result()
                .users()
                .iter()
                .all(is_logical_step)
                .then_some(None);
        }
        Some(Llvm::ZExt) if is_truth => return Some(None),
        Some(Llvm::And) if is_truth => Operator::And,
        Some(Llvm::Or) if is_truth => Operator::Or,
        _ if is_truth => return None,
        Some(Llvm::Add | Llvm::FAdd) => Operator::Add,
        Some(Llvm::FMulAdd) if op.operand(2) == value => Operator::Add,
        Some(Llvm::Sub | Llvm::FSub) if op.operand(0) == value => Operator::Add,
        Some(Llvm::Mul | Llvm::FMul) => Operator::Multiply,
        Some(Llvm::And) => Operator::BitAnd,
        Some(Llvm::Or) => Operator::BitOr,
        Some(Llvm::Xor) => Operator::BitXor,
        Some(Llvm::SMax | Llvm::MaxNum) => Operator::Max,
        Some(Llvm::SMin | Llvm::MinNum) => Operator::Min,
        _ => return None,
    }))
}

/// The result and operator of `x > y ? x : y` and its like, if nothing else uses the comparison.
fn selection<'e>(compare: Op<'e>, select: Op<'e>) -> Option<(Value<'e>, Option<Operator>)> {
    let operator = selected_extremum(select)?;
    let is_sole_use =
        select.operand(0).definition() == Some(compare) && compare.result().users() == [select];
    is_sole_use.then(|| (select.result(), Some(operator)))
}
