use crate::acc::Operator::{self, *};
use crate::analysis::scalars::{Scalar, Usage};
use crate::analysis::testing::with_function;
use crate::ir::Symbols;

/// How `code` accumulates into the `ty` at `%s`, whose old value is `%old`.
fn operator(ty: &str, code: &str) -> Option<(Operator, bool)> {
    let text = format!(
        "llvm.func @f(%s: !llvm.ptr, %p: !llvm.ptr, %x: {ty}, %k: i32, %c: i1) {{
        %old = llvm.load %s : !llvm.ptr -> {ty}
        {} \n llvm.return }}",
        code.replace("STORE", "llvm.store %new, %s : T, !llvm.ptr")
            .replace('T', ty)
    );
    with_function(&text, |function| {
        let [address, _, data, ..] = function.body().entry_or_new().arguments()[..] else {
            unreachable!()
        };
        let ty = data.ty();
        match (Scalar { address, ty }).usage_in(function, &Symbols::new(function.parent()?)) {
            Usage::Accumulated(how) => Some((how.operator, how.is_unsigned)),
            _ => None,
        }
    })
}

#[test]
fn the_old_value_is_one_operand() {
    let step = |text| operator("i32", &format!("%new = {text} : T  STORE"));
    assert_eq!(step("llvm.add %x, %old"), Some((Add, false)));
    assert_eq!(step("llvm.sub %old, %x"), Some((Add, false)));
    assert_eq!(step("llvm.xor %old, %x"), Some((BitXor, false)));
    assert_eq!(step("llvm.sub %x, %old"), None);
    assert_eq!(step("llvm.add %old, %old"), None);
}

#[test]
fn operators_must_agree() {
    let code = "%a = llvm.mul %old, %x : T  %new = llvm.add %a, %x : T  STORE";
    assert_eq!(operator("i32", code), None);
}

#[test]
fn the_old_value_has_no_other_effect() {
    let sum = "%new = llvm.add %old, %x : T  STORE";
    let shown = format!("{sum}  llvm.store %new, %p : T, !llvm.ptr");
    assert_eq!(operator("i32", &shown), None);
    // The second store would undo the first.
    assert_eq!(operator("i32", &format!("{sum}  STORE")), None);
}

#[test]
fn a_branch_may_take_the_maximum() {
    let branch = |test: &str, arm: &str| {
        let code = format!(
            "%test = llvm.icmp {test} : T  llvm.cond_br %test, ^1, ^2
            ^1: llvm.store {arm} llvm.br ^2  ^2:"
        );
        operator("i32", &code)
    };
    let set = "%x, %s : T, !llvm.ptr";
    assert_eq!(branch("\"sgt\" %x, %old", set), Some((Max, false)));
    assert_eq!(branch("\"uge\" %old, %x", set), Some((Min, true)));
    assert_eq!(branch("\"sgt\" %k, %old", set), None);
    let with_place = format!("{set}  llvm.store %k, %p : T, !llvm.ptr");
    assert_eq!(branch("\"sgt\" %x, %old", &with_place), None);
}

#[test]
fn a_narrow_maximum_needs_data_that_fits() {
    let maximum = |data: &str| {
        let code = format!(
            "%wide = llvm.zext %old : T to i32  %y = llvm.zext %x : T to i32
            %max = llvm.intr.smax(%wide, {data}) : (i32, i32) -> i32
            %new = llvm.trunc %max : i32 to T  STORE"
        );
        operator("i8", &code)
    };
    assert_eq!(maximum("%y"), Some((Max, true)));
    assert_eq!(maximum("%k"), None);
}

#[test]
fn a_short_circuit_may_skip_only_reads() {
    let either = |arm: &str| {
        let code = format!(
            "%true = llvm.mlir.constant(true) : i1  llvm.cond_br %old, ^2(%true : i1), ^1
            ^1: {arm} llvm.br ^2(%x : i1)  ^2(%new: i1): STORE"
        );
        operator("i1", &code)
    };
    assert_eq!(either(""), Some((Or, false)));
    assert_eq!(either("llvm.store %k, %p : i32, !llvm.ptr"), None);
}
