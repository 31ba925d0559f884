//! Makes a function of nested constructs from a seed.

/// Where constructs may stand.
#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    /// Where OpenACC allows them.
    Conforming,
    /// Now and then also where it does not.
    Anywhere,
}

const MAX_DEPTH: usize = 4;
const POINTER: &str = "!llvm.ptr";
const ARRAY: &str = "memref<?xi32>";

const PRELUDE: &str = "
acc.private.recipe @private : memref<i32> init {
^bb0(%original: memref<i32>):
  %own = memref.alloca() : memref<i32>
  acc.yield %own : memref<i32>
}
acc.reduction.recipe @reduction : memref<i32> reduction_operator <add> init {
^bb0(%original: memref<i32>):
  %own = memref.alloca() : memref<i32>
  %zero = arith.constant 0 : i32
  memref.store %zero, %own[] : memref<i32>
  acc.yield %own : memref<i32>
} combiner {
^bb0(%original: memref<i32>, %own: memref<i32>):
  %x = memref.load %original[] : memref<i32>
  %y = memref.load %own[] : memref<i32>
  %sum = arith.addi %x, %y : i32
  memref.store %sum, %original[] : memref<i32>
  acc.yield %original : memref<i32>
}
func.func @f(%c: i1, %q: i32, %n: index, %p: !llvm.ptr, %a: memref<?xi32>, %s: memref<i32>) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
";

pub fn program(seed: u64, placement: Placement) -> String {
    let mut generator = Generator {
        state: seed,
        names: 0,
        placement,
    };
    let top = Scope {
        depth: 0,
        on_device: false,
        takes_blocks: true,
        levels: &["gang", "worker", "vector"],
        index: "%c0".into(),
        scalar: "%s".into(),
    };
    format!("{PRELUDE}{}return\n}}\n", generator.statements(&top))
}

/// What surrounds a statement.
#[derive(Clone)]
struct Scope {
    depth: usize,
    on_device: bool,
    takes_blocks: bool,
    /// The levels of parallelism that are still free.
    levels: &'static [&'static str],
    index: String,
    scalar: String,
}

impl Scope {
    fn inner(&self, takes_blocks: bool) -> Self {
        Self {
            depth: self.depth + 1,
            takes_blocks,
            ..self.clone()
        }
    }
}

/// A clause: the operations before its directive, its text on it, and the operations after.
#[derive(Default)]
struct Clause {
    entry: String,
    operand: String,
    exit: String,
}

impl Clause {
    fn on(&self, directive: &str, rest: &str) -> String {
        let Self {
            entry,
            operand,
            exit,
        } = self;
        format!("{entry}{directive} {operand} {rest}\n{exit}")
    }
}

struct Generator {
    state: u64,
    names: usize,
    placement: Placement,
}

impl Generator {
    /// SplitMix64.
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn name(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    fn misplaces(&mut self) -> bool {
        self.placement == Placement::Anywhere && self.below(8) == 0
    }

    fn statements(&mut self, scope: &Scope) -> String {
        let count = self.below(3) + usize::from(scope.depth < 2);
        (0..count).map(|_| self.statement(scope)).collect()
    }

    fn statement(&mut self, scope: &Scope) -> String {
        let kind = self.below(if scope.depth < MAX_DEPTH { 9 } else { 3 });
        match (kind, scope.on_device != self.misplaces()) {
            (0, _) | (1, true) => self.access(scope),
            (2, true) => self.atomic(scope),
            (1 | 2, false) => self.executable_directive(),
            (3 | 4, _) => self.control_flow(scope),
            (_, true) => self.acc_loop(scope),
            (5 | 6, false) => self.data_construct(scope),
            (_, false) => self.compute_construct(scope),
        }
    }

    fn access(&mut self, Scope { index, scalar, .. }: &Scope) -> String {
        let places = [
            format!("%a[{index}] : {ARRAY}"),
            format!("{scalar}[] : memref<i32>"),
        ];
        let (from, to, n) = (&places[self.below(2)], &places[self.below(2)], self.name());
        format!(
            "%x{n} = memref.load {from}\n%y{n} = arith.addi %x{n}, %q : i32\n\
             memref.store %y{n}, {to}\n"
        )
    }

    fn atomic(&mut self, Scope { scalar, .. }: &Scope) -> String {
        let (n, operator) = (self.name(), self.pick(&["addi", "muli", "maxsi"]));
        match self.below(2) {
            0 => format!("acc.atomic.write {scalar} = %q : memref<i32>, i32\n"),
            _ => format!(
                "acc.atomic.update {scalar} : memref<i32> {{\n^bb0(%x{n}: i32):\n\
                 %y{n} = arith.{operator} %x{n}, %q : i32\nacc.yield %y{n} : i32\n}}\n"
            ),
        }
    }

    fn control_flow(&mut self, scope: &Scope) -> String {
        let (n, mut inner) = (self.name(), scope.inner(false));
        match self.below(if scope.takes_blocks { 3 } else { 2 }) {
            0 => {
                let (then, otherwise) = (self.statements(&inner), self.statements(&inner));
                format!("scf.if %c {{\n{then}}} else {{\n{otherwise}}}\n")
            }
            1 => {
                inner.index = format!("%i{n}");
                let body = self.statements(&inner);
                format!("scf.for %i{n} = %c0 to %n step %c1 {{\n{body}}}\n")
            }
            _ => {
                let body = self.statements(&scope.inner(true));
                format!("cf.cond_br %c, ^t{n}, ^e{n}\n^t{n}:\n{body}cf.br ^e{n}\n^e{n}:\n")
            }
        }
    }

    fn condition(&mut self) -> &'static str {
        self.pick(&["", "if(%c)"])
    }

    fn queues(&mut self) -> &'static str {
        self.pick(&[
            "",
            "async",
            "async(%q : i32) wait({%q : i32})",
            "async(%q : i32 [#acc.device_type<host>]) wait",
        ])
    }

    fn data_clause(&mut self, entry: &str, exit: Option<&str>) -> Clause {
        let n = self.name();
        let (variable, ty) = self.pick(&[
            ("varPtr(%p : !llvm.ptr) varType(i32)", POINTER),
            ("varPtr(%a : memref<?xi32>)", ARRAY),
        ]);
        let mut clause = Clause::default();
        let mut bounds = String::new();
        if self.below(2) == 0 {
            clause.entry =
                format!("%b{n} = acc.bounds lowerbound(%c0 : index) extent(%n : index)\n");
            bounds = format!("bounds(%b{n})");
        }
        clause.entry += &format!("%v{n} = acc.{entry} {variable} {bounds} -> {ty}\n");
        clause.operand = format!("dataOperands(%v{n} : {ty})");
        clause.exit = match exit {
            None => String::new(),
            Some("delete") => format!("acc.delete accPtr(%v{n} : {ty}) {bounds}\n"),
            Some(exit) => format!("acc.{exit} accPtr(%v{n} : {ty}) {bounds} to {variable}\n"),
        };
        clause
    }

    fn structured_clause(&mut self) -> Clause {
        let (entry, exit) = self.pick(&[
            ("copyin", "delete"),
            ("create", "copyout"),
            ("present", "delete"),
        ]);
        self.data_clause(entry, Some(exit))
    }

    /// Perhaps gives `scope` a copy of its scalar.
    fn privatising_clause(&mut self, scope: &mut Scope) -> Clause {
        let Some(kind) = self.pick(&[None, Some("private"), Some("reduction")]) else {
            return Clause::default();
        };
        let own = format!("%s{}", self.name());
        let shared = std::mem::replace(&mut scope.scalar, own.clone());
        Clause {
            entry: format!(
                "{own} = acc.{kind} varPtr({shared} : memref<i32>) recipe(@{kind}) -> memref<i32>\n"
            ),
            operand: format!("{kind}({own} : memref<i32>)"),
            exit: String::new(),
        }
    }

    fn executable_directive(&mut self) -> String {
        let (directive, clause) = match self.below(8) {
            0 => ("acc.wait(%q : i32) async", Clause::default()),
            1 => (self.pick(&["acc.init", "acc.shutdown"]), Clause::default()),
            2 => ("acc.set default_async(%q : i32)", Clause::default()),
            3 | 4 => ("acc.enter_data", self.data_clause("copyin", None)),
            5 => (
                "acc.exit_data",
                self.data_clause("getdeviceptr", Some("copyout")),
            ),
            _ => ("acc.update", self.data_clause("update_device", None)),
        };
        clause.on(&format!("{directive} {}", self.condition()), "")
    }

    fn data_construct(&mut self, scope: &Scope) -> String {
        let (directive, clause) = match self.below(3) {
            0 => ("acc.host_data".into(), self.data_clause("use_device", None)),
            _ => (
                format!("acc.data {}", self.queues()),
                self.structured_clause(),
            ),
        };
        let (condition, body) = (self.condition(), self.statements(&scope.inner(true)));
        clause.on(
            &directive,
            &format!("{condition} {{\n{body}acc.terminator\n}}"),
        )
    }

    fn compute_construct(&mut self, scope: &Scope) -> String {
        let (directive, end) = self.pick(&[
            ("acc.parallel", "yield"),
            ("acc.parallel num_gangs({%q : i32})", "yield"),
            ("acc.serial", "yield"),
            ("acc.kernels", "terminator"),
        ]);
        let mut inner = scope.inner(true);
        inner.on_device = true;
        let private = match directive != "acc.kernels" || self.misplaces() {
            true => self.privatising_clause(&mut inner),
            false => Clause::default(),
        };
        let data = match self.below(2) {
            0 => self.structured_clause(),
            _ => Clause::default(),
        };
        let (condition, queues) = (self.condition(), self.queues());
        let body = self.acc_loop(&inner) + &self.statements(&inner);
        let rest = format!(
            "{} {condition} {queues} {{\n{body}acc.{end}\n}}",
            private.operand
        );
        private.entry + &data.on(directive, &rest)
    }

    fn acc_loop(&mut self, scope: &Scope) -> String {
        let (n, mut inner) = (self.name(), scope.inner(true));
        inner.index = format!("%i{n}");
        let mode = self.pick(&["independent", "independent", "auto_", "seq"]);
        let mut level = "";
        if mode != "seq" && !scope.levels.is_empty() && self.below(2) == 0 {
            let chosen = self.below(scope.levels.len());
            level = scope.levels[chosen];
            if !self.misplaces() {
                inner.levels = &scope.levels[chosen + 1..];
            }
        }
        let private = self.privatising_clause(&mut inner);
        let body = self.statements(&inner);
        let rest = format!(
            "control(%i{n} : index) = (%c0 : index) to (%n : index) step (%c1 : index) {{\n\
             {body}acc.yield\n}} attributes {{{mode} = [#acc.device_type<none>]}}"
        );
        private.on(&format!("acc.loop {level}"), &rest)
    }
}
