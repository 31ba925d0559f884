// The wait directive.
// RUN: %record %s | FileCheck %s --match-full-lines

func.func private @mark(i32)

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %true = arith.constant true
  %false = arith.constant false

  // Every queue of the current device.
  // CHECK: wait {{.*}} flags=0 type=0 number=-1 queues=null async=-1
  acc.wait

  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=-1 queues=[2,1] async=-1
  acc.wait(%two, %one : i32, i32)

  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=-1 queues=null async=-4
  acc.wait async

  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=-1 queues=[1] async=2
  acc.wait(%one : i32) async(%two : i32)

  // Device 0 is not the current device.
  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=0 queues=[1] async=-1
  acc.wait(%one : i32) wait_devnum(%zero : i32)

  // Integers are sign-extended, i1 is zero-extended, and wider ones are truncated.
  %i8 = arith.constant -3 : i8
  %i16 = arith.constant -300 : i16
  %i64 = arith.constant 5000000000 : i64
  %i128 = arith.constant 0x10000000000000007 : i128
  %index = arith.constant 9 : index
  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=-1 queues=[1,-3,-300,5000000000,7,9] async=-1
  acc.wait(%true, %i8, %i16, %i64, %i128, %index : i1, i8, i16, i64, i128, index)
  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=9 queues=[1] async=1
  acc.wait(%one : i32) async(%true : i1) wait_devnum(%index : index)
  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=1 queues=[1] async=-3
  acc.wait(%one : i32) async(%i8 : i8) wait_devnum(%true : i1)
  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=7 queues=[1] async=7
  acc.wait(%one : i32) async(%i128 : i128) wait_devnum(%i128 : i128)

  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=-1 queues=[2] async=-1
  // CHECK-NEXT: mark 0
  acc.wait(%one : i32) if(%false)
  acc.wait(%two : i32) if(%true)
  func.call @mark(%zero) : (i32) -> ()
  return %zero : i32
}
