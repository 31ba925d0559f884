use super::*;
use crate::analysis::testing::with_function;

const READ: &str = "%v = llvm.load %t : !llvm.ptr -> i32  llvm.store %v, %p : i32, !llvm.ptr";
const WRITE: &str = "llvm.store %i, %t : i32, !llvm.ptr";

/// The usage of the local `%t` in a loop, and whether that breaks a promise. `%fixed` is the same in
/// each iteration, `%varies` is not, and `%first` holds in one.
fn judge(before: &str, body: &str) -> (Usage, bool) {
    let text = format!(
        "llvm.func @unknown(!llvm.ptr)
        llvm.func @set(%a: !llvm.ptr, %x: i32) {{ llvm.store %x, %a : i32, !llvm.ptr  llvm.return }}
        llvm.func @f(%p: !llvm.ptr, %n: i32, %fixed: i1) {{
          %one = llvm.mlir.constant(1 : i32) : i32
          %t = llvm.alloca %one x i32 : (i32) -> !llvm.ptr  {before}
          acc.loop control(%i : i32) = (%one : i32) to (%n : i32) step (%one : i32) {{
            %data = llvm.load %p : !llvm.ptr -> i32
            %varies = llvm.icmp \"sgt\" %data, %one : i32
            %opposite = llvm.icmp \"sle\" %data, %one : i32
            %first = llvm.icmp \"eq\" %i, %one : i32
            {body} \n acc.yield
          }} attributes {{independent = [#acc.device_type<none>]}}
          llvm.return }}"
    );
    with_function(&text, |function| {
        let symbols = Symbols::new(function.parent().unwrap());
        let scalar = Scalar::at(function.children()[1].result()).unwrap();
        let found = Loop::all_in(function)[0];
        (
            scalar.usage_in(found.0, &symbols),
            scalar.breaks_promise(found, &symbols),
        )
    })
}

fn usage(body: &str) -> Usage {
    judge("", body).0
}

/// `code` if `condition` holds, in blocks that are named after `label`.
fn when(label: &str, condition: &str, code: &str) -> String {
    format!(
        "llvm.cond_br {condition}, ^{label}1, ^{label}2  ^{label}1: {code}
        llvm.br ^{label}2  ^{label}2: "
    )
}

#[test]
fn the_order_of_reads_and_writes_decides() {
    assert_eq!(usage(READ), Usage::OnlyRead);
    assert_eq!(usage(&format!("{WRITE} {READ}")), Usage::SetFirst);
    assert_eq!(usage(&format!("{READ} {WRITE}")), Usage::Carried);
}

#[test]
fn conditions_that_agree_expose_nothing() {
    let set = when("a", "%varies", WRITE);
    assert_eq!(
        usage(&(set.clone() + &when("b", "%varies", READ))),
        Usage::SetFirst
    );
    assert_eq!(
        usage(&(set + &when("b", "%opposite", READ))),
        Usage::PartlySet
    );
}

#[test]
fn a_fixed_condition_treats_all_iterations_alike() {
    let set = when("a", "%fixed", WRITE);
    assert_eq!(usage(&(set.clone() + READ)), Usage::SetAlike);
    assert_eq!(usage(&format!("{READ} {set}")), Usage::Carried);
}

#[test]
fn a_promise_is_believed_of_a_variable_with_no_value() {
    let body = when("a", "%varies", WRITE) + READ;
    assert_eq!(judge("", &body), (Usage::PartlySet, false));
    let before = "llvm.store %n, %t : i32, !llvm.ptr";
    assert_eq!(judge(before, &body), (Usage::PartlySet, true));
}

#[test]
fn what_one_iteration_sets_for_all_is_carried() {
    assert_eq!(
        judge("", &(when("a", "%first", WRITE) + READ)),
        (Usage::Carried, true)
    );
}

#[test]
fn a_call_counts_as_what_its_callee_does() {
    let set = "llvm.call @set(%t, %i) : (!llvm.ptr, i32) -> ()";
    assert_eq!(usage(&format!("{set} {READ}")), Usage::SetFirst);
    assert_eq!(
        usage("llvm.call @unknown(%t) : (!llvm.ptr) -> ()"),
        Usage::Lent
    );
    assert_eq!(
        usage("llvm.store %t, %p : !llvm.ptr, !llvm.ptr"),
        Usage::Escapes
    );
}
