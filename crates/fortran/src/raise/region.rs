//! Moves the code of a compute construct into a procedure, which the construct then calls.

use super::assignments::Procedures;
use super::captures::{self, Variable};
use super::data::DataClauses;
use super::pointers::{self, Statements};
use super::{allocation, private};
use crate::fir::{Declare, FirType, Flag, Trait};
use acclower::Result;
use acclower::acc::{Acc, Directive};
use acclower::emit::Emitter;
use acclower::ir::{Block, Builder, Op, Value, ValueMap};

/// The names of these procedures start with this, which no Fortran name can.
pub(super) const PREFIX: &str = "acclower.region";
/// On each such procedure.
pub const OF_CONSTRUCT: &str = "acclower.construct";
/// On such a procedure: it holds the code of a `kernels` construct.
pub const KERNELS: &str = "acclower.kernels";

/// Raises a compute construct with all its clauses.
pub(super) fn raise<'e>(
    construct: Directive<'e>,
    data: &mut DataClauses<'_, 'e>,
    procedures: &mut Procedures<'e>,
    emitter: &mut Emitter<'e>,
) -> Result {
    (construct.0).set_attribute(acclower::acc::DEFAULT_CHECKED, construct.0.editor().unit());
    data.raise(construct, emitter)?;
    let mut private = Vec::new();
    for clause in construct.privatising_clauses()? {
        let reads_original = !clause.0.is(Acc::Private);
        if reads_original {
            pointers::follow(&Builder::before(clause.0), clause.variable(), emitter)?;
        }
        private.push((private::raise(construct, clause, emitter)?, reads_original));
    }
    let statements = Statements::of(construct.0, procedures, &emitter.symbols);
    let mut variables = captures::find(construct, data, &private, &statements, emitter)?;
    let assigns_unlisted = pointers::note_unlisted(construct.0, procedures, &emitter.symbols);
    if assigns_unlisted || variables.iter().any(|variable| variable.changes.comes_back) {
        variables
            .iter_mut()
            .for_each(|variable| variable.share_if_target(construct.0));
    }

    let name = emitter.symbols.free_name(PREFIX);
    let function = emitter
        .symbols
        .add(&name, |b| b.op("func.func").regions(1).build());
    function.set_location(construct.0.location());
    function.set_attribute(OF_CONSTRUCT, function.editor().unit());
    if construct.0.is(Acc::Kernels) {
        function.set_attribute(KERNELS, function.editor().unit());
    }
    function.body().take_blocks(construct.0.body());
    let call_site = Builder::at_end(construct.0.body().append_block(&[]));
    let entry = function.body().entry_or_new();
    let mut procedure = Procedure {
        entry,
        b: Builder::at_start(entry),
        arguments: Vec::new(),
        map: ValueMap::new(),
    };

    let scope = procedure
        .b
        .op("fir.dummy_scope")
        .value(procedure.b.ty("!fir.dscope"));
    let (mut dummies, mut assigned) = (Vec::new(), Vec::new());
    for variable in &variables {
        let mut argument = variable.on_device(&call_site, construct, data)?;
        let shared = variable.changes.on_device(construct, variable.declare);
        if let Some((address, _)) = shared.filter(|_| variable.changes.is_shared) {
            argument = crate::fir::retype_address(&call_site, address, argument.ty());
        }
        let dummy = procedure.pass_variable(variable, argument, scope);
        assigned.push((
            dummy,
            &variable.changes,
            shared.map(|(address, layout)| (procedure.pass(address), layout)),
        ));
        dummies.push((dummy, variable));
    }
    let originals = dummies.iter().map(|(dummy, variable)| {
        let own = variable.is_private() && !dummy.is(Flag::Pointer);
        (*dummy, (!own).then_some(variable.declare))
    });
    crate::facts::describe_dummies(&originals.collect::<Vec<_>>());
    function
        .captures()
        .into_iter()
        .for_each(|value| procedure.import(value));
    function.remap_inside(&procedure.map);
    for (dummy, changes, shared) in assigned {
        changes.write_through(dummy, shared);
    }
    for (dummy, variable) in dummies
        .into_iter()
        .filter(|(dummy, _)| dummy.is(Flag::Allocatable))
    {
        let first_address = || {
            let b = Builder::after(dummy.0);
            b.load(
                b.ptr(),
                crate::fir::retype_address(&b, dummy.raw(), b.ptr()),
            )
        };
        allocation::guard(dummy, variable.is_private().then(first_address), emitter)?;
    }

    finish_function(function, &procedure.arguments);
    if may_overlap(function, &variables) {
        mark_targets(function);
    }
    call_site
        .op("fir.call")
        .operands(&procedure.arguments)
        .attribute("callee", call_site.symbol(&name))
        .build();
    call_site
        .op(if construct.0.is(Acc::Kernels) {
            Acc::Terminator
        } else {
            Acc::Yield
        })
        .build();
    Ok(())
}

/// The procedure, while its dummy arguments are being found.
struct Procedure<'e> {
    entry: Block<'e>,
    /// Inserts before the construct's code.
    b: Builder<'e>,
    arguments: Vec<Value<'e>>,
    /// What stands for each value from outside.
    map: ValueMap<'e>,
}

impl<'e> Procedure<'e> {
    fn pass(&mut self, argument: Value<'e>) -> Value<'e> {
        self.arguments.push(argument);
        self.entry.add_argument(argument.ty())
    }

    fn pass_variable(
        &mut self,
        variable: &Variable<'_, 'e>,
        argument: Value<'e>,
        scope: Value<'e>,
    ) -> Declare<'e> {
        variable
            .declare
            .parameters()
            .into_iter()
            .for_each(|value| self.import(value));
        let memory = self.pass(argument);
        let dummy = variable
            .declare
            .again(&self.b, memory, Some(scope), &mut self.map);
        if variable.is_aliased && !dummy.is(Flag::Pointer) {
            dummy.add(Flag::Target);
        }
        dummy
    }

    /// Repeats the operation that gives `value` if it is a constant or a scratch variable, and
    /// otherwise passes the value.
    fn import(&mut self, value: Value<'e>) {
        if self.map.contains_key(&value) {
            return;
        }
        let is_repeated = |&op: &Op<'e>| {
            captures::is_repeated(op)
                || op.is("fir.convert") && crate::fir::constant(value).is_some()
        };
        match value.definition().filter(is_repeated) {
            Some(op) => {
                op.operands()
                    .into_iter()
                    .for_each(|operand| self.import(operand));
                self.b.clone_op(op, &mut self.map);
            }
            None => {
                let parameter = self.pass(value);
                self.map.insert(value, parameter);
            }
        }
    }
}

/// Whether two of the procedure's variables may share memory. Being targets is not enough for whole
/// locals and globals, and a needless doubt costs array syntax a temporary.
fn may_overlap(function: Op<'_>, variables: &[Variable<'_, '_>]) -> bool {
    let is_whole = |variable: &Variable<'_, '_>| {
        let memory = variable.declare.memory().definition();
        memory.is_some_and(|op| op.is("fir.alloca") || op.is("fir.address_of"))
    };
    let loads_pointer = |op: &Op<'_>| op.is("fir.load") && op.result().ty().has(Trait::Pointer);
    let mut aliased = variables.iter().filter(|variable| variable.is_aliased);
    !aliased.all(is_whole) || function.descendants().iter().any(loads_pointer)
}

/// flang's alias analysis reads `target` from a dummy's argument, not from its declaration. Without
/// it, `where` and `forall` overwrite elements that they have yet to read.
fn mark_targets(function: Op<'_>) {
    let editor = function.editor();
    let attributes = |argument: Value<'_>| {
        let is_target = |user: &Op<'_>| user.is("hlfir.declare") && Declare(*user).is(Flag::Target);
        editor.attribute(match argument.users().iter().any(is_target) {
            true => "{fir.target}",
            false => "{}",
        })
    };
    let arguments = function.body().entry_or_new().arguments();
    let all: Vec<_> = arguments.into_iter().map(attributes).collect();
    function.set_attribute("arg_attrs", editor.list(&all));
}

fn finish_function<'e>(function: Op<'e>, arguments: &[Value<'e>]) {
    let editor = function.editor();
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let signature = melior::ir::r#type::FunctionType::new(editor.context(), &types, &[]);
    function.set_attribute("function_type", editor.type_attribute(signature.into()));
    function.set_attribute("llvm.linkage", editor.attribute("#llvm.linkage<internal>"));
    let ends = function
        .body()
        .blocks()
        .into_iter()
        .filter_map(Block::terminator);
    for end in ends.filter(|&end| acclower::acc::is_acc(end)) {
        Builder::before(end).op("func.return").build();
        end.erase();
    }
}
