//! Follows each image and sampler through calls, returns, stack slots and phis.

use std::collections::{HashMap, HashSet};

use super::evidence::{Clue, is_builtin};
use super::handle::Handle;
use crate::llvm::Error;
use crate::llvm::device::{Result, is_lifetime_marker};
use crate::llvm::ir::{Call, Function, Kind, Opcode, Value};

/// Something that carries a handle.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node<'e> {
    /// An argument, or an instruction's result.
    Value(Value<'e>),
    /// What an alloca holds.
    Slot(Value<'e>),
    /// What a function returns.
    Result(Function<'e>),
    /// An argument of one call to a builtin.
    Passed(Call<'e>, usize),
}

/// An operand that is a constant, and so has no type of its own to change.
pub struct Constant<'e> {
    pub user: Value<'e>,
    pub index: usize,
    /// A sampler's flags, or nothing for an undefined value.
    pub flags: Option<Value<'e>>,
    pub node: Node<'e>,
}

/// Everything that must change, in an order that does not vary from run to run.
#[derive(Default)]
pub struct Plan<'e> {
    nodes: Vec<Node<'e>>,
    handles: HashMap<Node<'e>, Handle>,
    pub constants: Vec<Constant<'e>>,
}

impl<'e> Node<'e> {
    pub fn place(self) -> Value<'e> {
        match self {
            Self::Value(value) | Self::Slot(value) => value,
            Self::Result(function) => *function,
            Self::Passed(call, _) => *call,
        }
    }
}

impl<'e> Plan<'e> {
    pub fn new(clues: Vec<Clue<'e>>) -> Result<Self> {
        let mut by_node: HashMap<_, Vec<_>> = HashMap::new();
        for clue in &clues {
            by_node.entry(clue.node).or_default().push(clue);
        }
        let mut plan = Self::default();
        for clue in &clues {
            if plan.handles.contains_key(&clue.node) {
                continue;
            }
            let group = Group::around(clue.node);
            let mut known: Vec<&Clue<'e>> = Vec::new();
            let mut handle = clue.handle;
            for &next in group
                .nodes
                .iter()
                .filter_map(|node| by_node.get(node))
                .flatten()
            {
                handle = handle.merge(next.handle).ok_or_else(|| {
                    let earlier = known
                        .iter()
                        .find(|earlier| earlier.handle.merge(next.handle).is_none())
                        .unwrap_or(&clue);
                    group.error(
                        None,
                        &format!(
                            "is a {} {}, but a {} {}",
                            earlier.handle, earlier.source, next.handle, next.source
                        ),
                    )
                })?;
                known.push(next);
            }
            if let Some((place, what)) = group.misuse {
                return Err(group.error(
                    Some(place),
                    &format!("is a {handle} {}, but {what}", clue.source),
                ));
            }
            plan.handles
                .extend(group.nodes.iter().map(|&node| (node, handle)));
            plan.nodes.extend(group.nodes);
            plan.constants.extend(group.constants);
        }
        Ok(plan)
    }

    pub fn nodes(&self) -> &[Node<'e>] {
        &self.nodes
    }

    pub fn handle(&self, node: Node<'e>) -> Option<Handle> {
        self.handles.get(&node).copied()
    }
}

/// The nodes that a handle can flow between, in either direction. They must have one type.
#[derive(Default)]
struct Group<'e> {
    nodes: Vec<Node<'e>>,
    seen: HashSet<Node<'e>>,
    constants: Vec<Constant<'e>>,
    /// The first place that treats it as ordinary data, and how.
    misuse: Option<(Value<'e>, &'static str)>,
}

impl<'e> Group<'e> {
    fn around(start: Node<'e>) -> Self {
        let mut group = Self::default();
        group.add(start);
        let mut next = 0;
        while let Some(&node) = group.nodes.get(next) {
            next += 1;
            match node {
                Node::Value(value) => {
                    group.follow_origin(value);
                    group.follow_uses(value);
                }
                Node::Slot(alloca) => group.follow_slot(alloca),
                Node::Result(function) => {
                    group
                        .calls_to(function)
                        .into_iter()
                        .for_each(|call| group.add(Node::Value(*call)));
                    let returns = function
                        .instructions()
                        .into_iter()
                        .filter(|last| last.opcode() == Some(Opcode::LLVMRet));
                    returns.for_each(|exit| group.add_operand(exit, 0));
                }
                Node::Passed(call, index) => {
                    if call
                        .callee()
                        .is_some_and(|callee| callee.signature() == call.signature())
                    {
                        group.add_operand(*call, index);
                    } else {
                        group.refuse(*call, "the call has another type than its callee");
                    }
                }
            }
        }
        group
    }

    fn add(&mut self, node: Node<'e>) {
        if self.seen.insert(node) {
            self.nodes.push(node);
        }
    }

    fn refuse(&mut self, place: Value<'e>, how: &'static str) {
        self.misuse.get_or_insert((place, how));
    }

    fn add_operand(&mut self, user: Value<'e>, index: usize) {
        let operand = user.operands()[index];
        let flags = sampler_flags(operand);
        if flags.is_some() || operand.is_undefined() {
            self.constants.push(Constant {
                user,
                index,
                flags,
                node: self.nodes[0],
            });
        } else if operand.is_constant() {
            self.refuse(user, "is given a constant that is neither");
        } else {
            self.add(Node::Value(operand));
        }
    }

    fn add_slot(&mut self, access: Value<'e>, address: Value<'e>) {
        match address.without_casts() {
            alloca
                if alloca.opcode() == Some(Opcode::LLVMAlloca)
                    && alloca.held_type().is_some_and(|ty| !ty.is_aggregate()) =>
            {
                self.add(Node::Slot(alloca))
            }
            _ => self.refuse(
                access,
                "is kept in memory other than a local variable of its own",
            ),
        }
    }

    /// The calls that must change with the signature of `function`.
    fn calls_to(&mut self, function: Function<'e>) -> Vec<Call<'e>> {
        let mut calls = function.call_sites();
        if let Some(call) = calls
            .iter()
            .find(|call| call.signature() != function.signature())
        {
            self.refuse(**call, "the call has another type than its callee");
            calls.clear();
        }
        calls
    }

    fn follow_origin(&mut self, value: Value<'e>) {
        let count = value.operands().len();
        match (value.opcode(), value.as_call().and_then(Call::callee)) {
            (None, _) => {
                let (function, index) =
                    parameter(value).expect("a value is an instruction or an argument");
                self.calls_to(function)
                    .into_iter()
                    .for_each(|call| self.add_operand(*call, index));
            }
            (_, Some(callee)) if !callee.name().starts_with("llvm.") && !is_builtin(callee) => {
                self.add(Node::Result(callee))
            }
            (Some(Opcode::LLVMLoad), _) => self.add_slot(value, value.operands()[0]),
            (Some(Opcode::LLVMSelect), _) => {
                (1..count).for_each(|index| self.add_operand(value, index))
            }
            _ if is_copy(value) || value.opcode() == Some(Opcode::LLVMPHI) => {
                (0..count).for_each(|index| self.add_operand(value, index))
            }
            _ => self.refuse(value, "is computed like ordinary data"),
        }
    }

    fn follow_uses(&mut self, value: Value<'e>) {
        for user in value.users() {
            let operands = user.operands();
            match (user.opcode(), user.as_call()) {
                (_, Some(call)) => self.follow_call(call, value),
                (Some(Opcode::LLVMStore), _) if operands[1] != value => {
                    self.add_slot(user, operands[1])
                }
                (Some(Opcode::LLVMRet), _) => user
                    .parent()
                    .into_iter()
                    .for_each(|function| self.add(Node::Result(function))),
                (Some(Opcode::LLVMPHI | Opcode::LLVMSelect), _) => self.add(Node::Value(user)),
                _ if is_copy(user) => self.add(Node::Value(user)),
                _ => self.refuse(user, "is used as ordinary data"),
            }
        }
    }

    fn follow_call(&mut self, call: Call<'e>, value: Value<'e>) {
        let callee = call
            .callee()
            .filter(|callee| !callee.name().starts_with("llvm."));
        let parameters = callee.map(Function::parameters).unwrap_or_default();
        for (index, _) in call
            .operands()
            .into_iter()
            .enumerate()
            .filter(|&(_, operand)| operand == value)
        {
            match (callee, parameters.get(index)) {
                (Some(callee), Some(_))
                    if is_builtin(callee) && super::evidence::takes_handle(callee, index) =>
                {
                    self.add(Node::Passed(call, index))
                }
                (Some(callee), Some(&parameter)) if !is_builtin(callee) => {
                    self.add(Node::Value(parameter))
                }
                _ => self.refuse(*call, "is passed as ordinary data"),
            }
        }
    }

    fn follow_slot(&mut self, alloca: Value<'e>) {
        let mut addresses = vec![alloca];
        while let Some(address) = addresses.pop() {
            for user in address.users() {
                match user.opcode() {
                    Some(Opcode::LLVMLoad) if Some(user.ty()) == alloca.held_type() => {
                        self.add(Node::Value(user))
                    }
                    Some(Opcode::LLVMStore)
                        if user.operands()[0] != address
                            && Some(user.operands()[0].ty()) == alloca.held_type() =>
                    {
                        self.add_operand(user, 0)
                    }
                    _ if is_copy(user) => addresses.push(user),
                    _ if is_lifetime_marker(user) => {}
                    _ => self.refuse(
                        user,
                        "the variable that holds it is used as ordinary memory",
                    ),
                }
            }
        }
    }

    /// Names the group by an argument in it, for preference one of a function with a body.
    fn error(&self, place: Option<Value<'e>>, what: &str) -> Error {
        let arguments = self.nodes.iter().filter_map(|node| match *node {
            Node::Value(value) => parameter(value),
            Node::Passed(call, index) => Some((call.callee()?, index)),
            _ => None,
        });
        let subject = match arguments.min_by_key(|(function, _)| function.is_declaration()) {
            Some((function, index)) => format!("argument {} of '{}'", index + 1, function.name()),
            None => "a value".into(),
        };
        Error::at(
            place.unwrap_or(self.nodes[0].place()),
            format!("{subject} {what}"),
        )
    }
}

/// Whether it passes its operand on unchanged.
pub fn is_copy(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast) => instruction.ty().is_pointer(),
        opcode => opcode == Some(Opcode::LLVMFreeze),
    }
}

fn parameter(value: Value<'_>) -> Option<(Function<'_>, usize)> {
    let function = value.parent().filter(|_| value.is_argument())?;
    Some((
        function,
        function
            .parameters()
            .iter()
            .position(|&parameter| parameter == value)?,
    ))
}

/// An old module writes a constant sampler as its flags, or loads them from a global constant.
fn sampler_flags(operand: Value<'_>) -> Option<Value<'_>> {
    let flags = match operand.opcode() {
        Some(Opcode::LLVMLoad) => operand.operands()[0].without_casts().constant_value()?,
        _ => operand,
    };
    (operand.ty() == flags.ty()
        && flags.ty().kind() == Kind::Integer(32)
        && flags.integer().is_some())
    .then_some(flags)
}
