//! A compiler for a language with one vector, whose element `i` starts as `i`:
//!
//! ```text
//! example-front-end 'add 1; multiply 3; print 9' > program.o
//! ```
//!
//! `add` and `multiply` become asynchronous OpenACC loops. `print` needs an operation of the
//! language's own, `vec.print`, which a pattern lowers with acclower's helpers.

use std::error::Error;
use std::io::Write;

use acclower::acc::{Queue, Wait};
use acclower::emit::Emitter;
use acclower::ir::{self, Builder, Op};
use acclower::melior::ir::Module;
use acclower::{Config, Patterns, llvm};

const LENGTH: u64 = 100_000;

fn main() -> Result<(), Box<dyn Error>> {
    let source = std::env::args().nth(1).ok_or("expected a program")?;
    let context = acclower::context();
    context.set_allow_unregistered_dialects(true);
    let mut module = Module::parse(&context, &generate(&source)?).ok_or("invalid MLIR")?;

    let mut config = Config::default();
    config.set_display_name(|_| Some("the program".into()));
    let mut patterns = Patterns::default();
    patterns.insert("vec.print", lower_print);
    ir::edit(&mut module, |module| patterns.apply(module, &config))?;
    acclower::lower(&mut module, &config)?;

    let mut options = llvm::Options::default();
    options.opt_level = llvm::OptLevel::O3;
    let object = llvm::Module::from_mlir(&mut module)?.emit(llvm::Format::Object, &options)?;
    Ok(std::io::stdout().write_all(&object)?)
}

/// Waits for every queue, then prints the number at an address.
fn lower_print<'e>(op: Op<'e>, emitter: &mut Emitter<'e>) -> acclower::Result {
    let b = Builder::before(op);
    let on_the_host = emitter.queue_number(&b, Queue::Sync);
    emitter.wait(&b, op, &Wait::default(), on_the_host)?;
    let format = emitter.string(&b, "format", "%ld\n");
    let number = b.load(b.int(64), op.operand(0));
    let call = b.call("printf", &[format, number], Some(b.int(32)));
    let signature = b.ty("!llvm.func<i32 (ptr, ...)>");
    call.set_attribute("var_callee_type", b.type_attribute(signature));
    op.erase();
    Ok(())
}

fn generate(source: &str) -> Result<String, Box<dyn Error>> {
    let mut body = for_each_element("llvm.add %i, %zero");
    for statement in source.split(';').map(str::trim) {
        let (verb, number) = statement.split_once(' ').ok_or("expected VERB NUMBER")?;
        let number: u64 = number.parse()?;
        let code = match verb {
            "add" => for_each_element("llvm.add %old, %number"),
            "multiply" => for_each_element("llvm.mul %old, %number"),
            "print" if number < LENGTH => PRINT.into(),
            _ => return Err(format!("cannot {statement}").into()),
        };
        // A region of its own lets each statement use the same names.
        body += &format!(
            "scf.execute_region {{
               %number = arith.constant {number} : i64
               {code}
               scf.yield
             }}\n"
        );
    }
    Ok(format!(
        "llvm.func @printf(!llvm.ptr, ...) -> i32
         func.func @main() -> i32 {{
           %zero = arith.constant 0 : i64
           %one = arith.constant 1 : i64
           %length = arith.constant {LENGTH} : i64
           %v = llvm.alloca %length x i64 : (i64) -> !llvm.ptr
           %on = acc.create varPtr(%v : !llvm.ptr) varType(!llvm.array<{LENGTH} x i64>) -> !llvm.ptr
           acc.data dataOperands(%on : !llvm.ptr) {{
             {body}
             acc.wait
             acc.terminator
           }}
           acc.delete accPtr(%on : !llvm.ptr) {{dataClause = #acc<data_clause acc_create>}}
           %status = arith.constant 0 : i32
           return %status : i32
         }}"
    ))
}

/// Queues a copy of one element to the host, and prints it.
const PRINT: &str = r#"
    %at = llvm.getelementptr %v[%number] : (!llvm.ptr, i64) -> !llvm.ptr, i64
    %from = acc.getdeviceptr varPtr(%at : !llvm.ptr) varType(i64) -> !llvm.ptr
      {dataClause = #acc<data_clause acc_update_host>}
    acc.update async dataOperands(%from : !llvm.ptr)
    acc.update_host accPtr(%from : !llvm.ptr) to varPtr(%at : !llvm.ptr) varType(i64)
    "vec.print"(%at) : (!llvm.ptr) -> ()"#;

/// Queues a kernel that gives element `%i`, which is `%old`, a new value.
fn for_each_element(value: &str) -> String {
    format!(
        "acc.parallel async {{
           acc.loop gang vector control(%i : i64) = (%zero : i64) to (%length : i64) step (%one : i64) {{
             %at = llvm.getelementptr %on[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i64
             %old = llvm.load %at : !llvm.ptr -> i64
             %new = {value} : i64
             llvm.store %new, %at : i64, !llvm.ptr
             acc.yield
           }} attributes {{independent = [#acc.device_type<none>]}}
           acc.yield
         }}\n"
    )
}
