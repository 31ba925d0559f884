// Each option of the configuration changes what the runtime receives.
// RUN: %record %s | FileCheck %s --check-prefix=USUAL
// RUN: %record %s --acc-to-llvm='symbol=__tgt_acc_init:__tgt_acc_shutdown device-number=nvidia:77 \
// RUN:   map-flag=to:0x100 map-flag=if_present:2 sync-queue=-7 default-queue=9 \
// RUN:   function-name=main:solver' | FileCheck %s

// A value may be quoted or in braces, and a number may have its top bit set.
// RUN: for name in '"main:a b"' '{main:a b}'; do \
// RUN:   acc-opt --pass-pipeline="builtin.module(acc-to-llvm{function-name=$name sync-queue=0xfffffffffffffff9})" %s \
// RUN:     | FileCheck %s --check-prefix=QUOTED || exit; \
// RUN: done
// QUOTED: ;a b;
// QUOTED: constant(-7 : i64)

// RUN: for option in colour=red symbol=printf:mine symbol=__tgt_acc_init map-flag=sideways:1 \
// RUN:     sync-queue=soon device-number=abacus:1; do \
// RUN:   %fails acc-opt --acc-to-llvm=$option %s || exit; \
// RUN: done > %t.messages
// RUN: FileCheck %s --check-prefix=WRONG < %t.messages
// WRONG: unknown option 'colour'
// WRONG: option 'symbol' expects a function of the runtime, not 'printf'
// WRONG: option 'symbol' expects two parts
// WRONG: option 'map-flag' expects the name of a map flag, not 'sideways'
// WRONG: option 'sync-queue' expects a 64-bit integer, not 'soon'
// WRONG: option 'device-number' expects {{.*}}, not 'abacus'

func.func private @watch(i64) -> !llvm.ptr

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %bytes = arith.constant 4 : i64
  %a = func.call @watch(%bytes) : (i64) -> !llvm.ptr

  // USUAL: init {{.*}};main;{{.*}} type=4
  // CHECK: shutdown {{.*}};solver;{{.*}} type=77
  acc.init attributes {device_types = [#acc.device_type<nvidia>]}

  // USUAL-NEXT: data_update {{.*}} async=-1
  // USUAL-NEXT: map=0x80001
  // CHECK-NEXT: data_update {{.*}} async=-7
  // CHECK-NEXT: map=0x102
  %to = acc.update_device varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
  acc.update dataOperands(%to : !llvm.ptr) attributes {ifPresent}

  // USUAL-NEXT: wait {{.*}} async=-4
  // CHECK-NEXT: wait {{.*}} async=9
  acc.wait async
  return %zero : i32
}
