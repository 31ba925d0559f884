// The init, shutdown and set directives. Device types have the runtime's numbers, not MLIR's.
// RUN: %record %s | FileCheck %s --match-full-lines

func.func private @mark(i32)

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  %index = arith.constant 5 : index
  %negative = arith.constant -3 : i8
  %true = arith.constant true
  %false = arith.constant false

  // CHECK: init {{.*}} flags=0 type=0 number=-1
  acc.init
  // CHECK-NEXT: init {{.*}} flags=0 type=0 number=3
  acc.init device_num(%three : i32) if(%true)

  // One call for each listed type.
  // CHECK-NEXT: init {{.*}} flags=0 type=1 number=5
  // CHECK-NEXT: init {{.*}} flags=0 type=2 number=5
  // CHECK-NEXT: init {{.*}} flags=0 type=11 number=5
  // CHECK-NEXT: init {{.*}} flags=0 type=4 number=5
  // CHECK-NEXT: init {{.*}} flags=0 type=5 number=5
  acc.init device_num(%index : index) attributes {device_types = [
    #acc.device_type<default>, #acc.device_type<host>, #acc.device_type<multicore>,
    #acc.device_type<nvidia>, #acc.device_type<radeon>]}

  // CHECK-NEXT: shutdown {{.*}} flags=0 type=0 number=-1
  acc.shutdown
  // CHECK-NEXT: shutdown {{.*}} flags=0 type=4 number=0
  // CHECK-NEXT: shutdown {{.*}} flags=0 type=2 number=0
  acc.shutdown device_num(%zero : i32) if(%true)
    attributes {device_types = [#acc.device_type<nvidia>, #acc.device_type<host>]}

  // CHECK-NEXT: set_device_type {{.*}} flags=0 type=11
  acc.set attributes {device_type = #acc.device_type<multicore>}
  // CHECK-NEXT: set_device_num {{.*}} flags=0 type=0 number=-3
  acc.set device_num(%negative : i8)

  // With a number, one call sets both.
  // CHECK-NEXT: set_device_num {{.*}} flags=0 type=4 number=3
  acc.set device_num(%three : i32) attributes {device_type = #acc.device_type<nvidia>}

  // CHECK-NEXT: set_default_async {{.*}} async=-3
  acc.set default_async(%negative : i8) if(%true)

  // CHECK-NEXT: mark 3
  // CHECK-DAG: set_default_async {{.*}} async=5
  // CHECK-DAG: set_device_type {{.*}} flags=0 type=2
  // CHECK: mark 0
  func.call @mark(%three) : (i32) -> ()
  acc.set default_async(%index : index) attributes {device_type = #acc.device_type<host>}
  func.call @mark(%zero) : (i32) -> ()

  // CHECK-NEXT: mark 3
  acc.init if(%false) attributes {device_types = [#acc.device_type<host>, #acc.device_type<nvidia>]}
  acc.shutdown if(%false)
  acc.set default_async(%three : i32) device_num(%three : i32) if(%false)
  func.call @mark(%three) : (i32) -> ()
  return %zero : i32
}
