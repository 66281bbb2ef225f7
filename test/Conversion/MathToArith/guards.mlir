// RUN: tile-opt %s --tile-expand-math --cse | FileCheck %s

// CHECK-LABEL: @unsigned_divisor
// CHECK-SAME: %[[A:.*]]: i32, %[[B:.*]]: i32
// CHECK: %[[ZERO:.*]] = arith.cmpi eq, %[[B]], %c0_i32
// CHECK: %[[SAFE:.*]] = arith.select %[[ZERO]], %c1_i32, %[[B]]
// CHECK: arith.divui %[[A]], %[[SAFE]] : i32
func.func @unsigned_divisor(%a: i32, %b: i32) -> i32 {
  %r = arith.divui %a, %b exact : i32
  return %r : i32
}

// CHECK-LABEL: @signed_divisor
// CHECK-SAME: %[[A:.*]]: index, %[[B:.*]]: index
// CHECK: %[[NEXT:.*]] = arith.addi %[[B]], %c1
// CHECK: %[[UNSAFE:.*]] = arith.cmpi ult, %[[NEXT]], %c2
// CHECK: %[[SAFE:.*]] = arith.select %[[UNSAFE]], %c1, %[[B]]
// CHECK: arith.remsi %[[A]], %[[SAFE]]
func.func @signed_divisor(%a: index, %b: index) -> index {
  %r = arith.remsi %a, %b : index
  return %r : index
}

// CHECK-LABEL: @constants_need_no_guard
// CHECK-NOT: {{arith.select|arith.andi|arith.divf}}
// CHECK: arith.divsi
// CHECK-NOT: {{arith.select|arith.andi}}
// CHECK: arith.shli
// CHECK-NOT: arith.select
// CHECK: %[[R:.*]] = arith.shrsi
// CHECK-NEXT: return %[[R]]
func.func @constants_need_no_guard(%a: vector<4xi32>) -> vector<4xi32> {
  %divisors = arith.constant dense<[3, -5, 7, 9]> : vector<4xi32>
  %eight = arith.constant dense<8> : vector<4xi32>
  %quotient = arith.divsi %a, %divisors : vector<4xi32>
  %shifted = arith.shli %quotient, %eight : vector<4xi32>
  %r = arith.floordivsi %shifted, %eight : vector<4xi32>
  return %r : vector<4xi32>
}

// CHECK-LABEL: @unsafe_constants
// CHECK-NOT: arith.divsi
// CHECK: return
func.func @unsafe_constants(%a: i32) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %minus_one = arith.constant -1 : i32
  %0 = arith.divsi %a, %zero : i32
  %1 = arith.divsi %a, %minus_one : i32
  return %0, %1 : i32, i32
}

// CHECK-LABEL: @shift
// CHECK: %[[AMOUNT:.*]] = arith.andi %arg1, %c15_i16
// CHECK: arith.shrui %arg0, %[[AMOUNT]] : i16
func.func @shift(%a: i16, %b: i16) -> i16 {
  %r = arith.shrui %a, %b exact : i16
  return %r : i16
}

// CHECK-LABEL: @float_to_integer
// CHECK: %[[WHOLE:.*]] = arith.fptosi
// CHECK: %[[FROZEN:.*]] = llvm.freeze %[[WHOLE]]
// CHECK: return %[[FROZEN]]
func.func @float_to_integer(%x: bf16) -> i8 {
  %r = arith.fptosi %x : bf16 to i8
  return %r : i8
}

// CHECK-LABEL: @poison_flags
// CHECK: arith.muli %arg0, %arg0 : i32
// CHECK: arith.trunci %arg0 : i32 to i8
// CHECK: arith.mulf %arg1, %arg1 fastmath<contract> : f32
// CHECK: arith.cmpf olt, %arg1, %{{.*}} : f32
// CHECK-NOT: nnan
func.func @poison_flags(%i: i32, %x: f32) -> (i32, i8, i1) {
  %square = arith.muli %i, %i overflow<nsw, nuw> : i32
  %byte = arith.trunci %i overflow<nsw> : i32 to i8
  %y = arith.mulf %x, %x fastmath<nnan, ninf, contract> : f32
  %less = arith.cmpf olt, %x, %y fastmath<nnan> : f32
  return %square, %byte, %less : i32, i8, i1
}

// CHECK-LABEL: @running_maximum
// CHECK: scf.for {{.*}} iter_args(%[[OLD:.*]] =
// CHECK-NEXT: %[[GREATER:.*]] = arith.cmpf ogt, %arg0, %[[OLD]]
// CHECK-NEXT: %[[NEW:.*]] = arith.select %[[GREATER]], %arg0, %[[OLD]]
// CHECK-NEXT: scf.yield %[[NEW]]
func.func @running_maximum(%x: f32, %n: index) -> f32 {
  %least = arith.constant 0xFF800000 : f32
  %r = scf.for %i = %n to %n step %n iter_args(%old = %least) -> f32 {
    %new = arith.maxnumf %x, %old : f32
    scf.yield %new : f32
  }
  return %r : f32
}

// The sum may be NaN, so the next step must look.
// CHECK-LABEL: @running_maximum_may_be_nan
// CHECK: scf.for
// CHECK: arith.cmpf une
func.func @running_maximum_may_be_nan(%x: f32, %n: index) -> f32 {
  %least = arith.constant 0xFF800000 : f32
  %r = scf.for %i = %n to %n step %n iter_args(%old = %least) -> f32 {
    %new = arith.maxnumf %x, %old : f32
    %sum = arith.addf %new, %x : f32
    scf.yield %sum : f32
  }
  return %r : f32
}
