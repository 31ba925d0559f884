use super::*;
use crate::acc::Loop;
use crate::analysis::testing::with_function;

/// Calls `check` with a loop over `%i` from 0 to `%n` that has this `body`. `%a` and `%b` are
/// parameters, `%w` is an array of eight, and `%k` a scalar.
fn with_loop<T>(body: &str, check: impl for<'e> FnOnce(&mut Nest<'e>, Loop<'e>) -> T) -> T {
    let text = format!(
        "llvm.func @unknown()
        llvm.func @f(%a: !llvm.ptr, %b: !llvm.ptr, %n: i64) {{
          %0 = llvm.mlir.constant(0 : i64) : i64
          %1 = llvm.mlir.constant(1 : i64) : i64
          %8 = llvm.mlir.constant(8 : i64) : i64
          %true = llvm.mlir.constant(true) : i1
          %w = llvm.alloca %8 x i64 : (i64) -> !llvm.ptr
          %k = llvm.alloca %1 x i64 : (i64) -> !llvm.ptr
          acc.loop control(%i : i64) = (%0 : i64) to (%n : i64) step (%1 : i64) {{
            {body}
            acc.yield
          }} attributes {{auto_ = [#acc.device_type<none>]}}
          llvm.return
        }}"
    );
    with_function(&text, |function| {
        let symbols = Symbols::new(function.parent().unwrap());
        let mut nest = Nest::of(function, &mut Callees::default(), &symbols);
        check(&mut nest, Loop::outermost_in(function)[0])
    })
}

fn element(name: &str, array: &str, index: &str) -> String {
    format!(
        "%{name} = llvm.getelementptr %{array}[%{index}] : (!llvm.ptr, i64) -> !llvm.ptr, i64\n"
    )
}

fn write(array: &str, index: &str) -> String {
    element(&format!("to_{array}{index}"), array, index)
        + &format!("llvm.store %i, %to_{array}{index} : i64, !llvm.ptr\n")
}

fn read(array: &str, index: &str) -> String {
    let name = format!("from_{array}{index}");
    element(&name, array, index)
        + &format!("%{name}_value = llvm.load %{name} : !llvm.ptr -> i64\n")
}

fn conflicts(parts: &[&str]) -> String {
    let word = |conflict: &Conflict<'_>| match conflict {
        Conflict::Opaque(_) => "opaque",
        Conflict::Moving(_) => "moving",
        Conflict::Carried(_) => "carried",
        Conflict::TooMany(_) => "too many",
        Conflict::Overlap(_) => "overlap",
    };
    with_loop(&parts.concat(), |nest, found| {
        nest.conflicts(found).iter().map(word).collect()
    })
}

const NEXT: &str = "%next = llvm.add %i, %1 : i64\n";

#[test]
fn each_kind_of_conflict_is_told() {
    assert_eq!(conflicts(&[&write("a", "i"), &read("a", "i")]), "");
    assert_eq!(
        conflicts(&[NEXT, &write("a", "i"), &read("a", "next")]),
        "carried"
    );
    assert_eq!(conflicts(&[&write("a", "i"), &read("b", "i")]), "overlap");
    assert_eq!(conflicts(&["llvm.call @unknown() : () -> ()"]), "opaque");
    let row = element("slot", "w", "i") + "%row = llvm.load %slot : !llvm.ptr -> !llvm.ptr\n";
    assert_eq!(conflicts(&[&row, &write("row", "i")]), "moving");
}

#[test]
fn a_subscript_is_followed_through_a_variable_only_if_the_store_is_sure() {
    let (store, load) = (
        "llvm.store %next, %k : i64, !llvm.ptr\n",
        "%j = llvm.load %k : !llvm.ptr -> i64\n",
    );
    assert_eq!(conflicts(&[NEXT, store, load, &write("a", "j")]), "");
    assert_eq!(conflicts(&[NEXT, load, store, &write("a", "j")]), "carried");
    let branch = "%c = llvm.icmp \"slt\" %i, %8 : i64 llvm.cond_br %c, ^then, ^join ^then:\n";
    assert_eq!(
        conflicts(&[
            NEXT,
            branch,
            store,
            "llvm.br ^join ^join:\n",
            load,
            &write("a", "j")
        ]),
        "carried"
    );
}

#[test]
fn a_guard_counts() {
    let guarded = |predicate: &str| {
        let branch = format!(
            "%c = llvm.icmp \"{predicate}\" %i, %8 : i64 llvm.cond_br %c, ^then, ^join ^then:\n"
        );
        conflicts(&[&branch, &write("a", "0"), "llvm.br ^join ^join:\n"])
    };
    assert_eq!([guarded("eq"), guarded("slt")], ["", "carried"]);
}

#[test]
fn stated_subscripts_take_the_place_of_offsets() {
    let place = "llvm.intr.assume %true [\"acclower.place\"(%to_aj, %i : !llvm.ptr, i64)] : i1
        {acclower.object = {key = \"a\", origin = \"unique\"}}\n";
    let flattened = "%j = llvm.mul %i, %from_w0_value : i64\n";
    assert_eq!(
        conflicts(&[&read("w", "0"), flattened, &write("a", "j")]),
        "carried"
    );
    assert_eq!(
        conflicts(&[&read("w", "0"), flattened, &write("a", "j"), place]),
        ""
    );
}

#[test]
fn a_cycle_that_fills_an_array_makes_it_scratch_space() {
    let scratch = |limit: &str| {
        let fill = format!(
            "llvm.br ^test(%0 : i64)
            ^test(%j: i64):
              %more = llvm.icmp \"slt\" %j, %{limit} : i64
              llvm.cond_br %more, ^body, ^done
            ^body:
              {}
              %again = llvm.add %j, %1 : i64
              llvm.br ^test(%again : i64)
            ^done:
              {}",
            write("w", "j"),
            read("w", "1")
        );
        with_loop(&fill, |nest, found| {
            let group = nest.shared_objects(found).remove(0);
            nest.scratch(&group, found, None)
                .map(|scratch| scratch.is_uniform)
        })
    };
    assert_eq!(
        [scratch("8"), scratch("1"), scratch("i")],
        [Some(true), None, None]
    );
}
