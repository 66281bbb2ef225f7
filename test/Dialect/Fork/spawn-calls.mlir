// RUN: tile-opt %s --fork-parallelize | tile-opt | FileCheck %s
// RUN: tile-opt %s --fork-parallelize --fork-convert-to-llvm | FileCheck %s --check-prefix=CPU
// RUN: tile-opt %s --fork-parallelize --fork-convert-to-llvm=target=sm_80 \
// RUN:   | FileCheck %s --check-prefix=GPU

// CPU-NOT: fork.
// CPU-DAG: llvm.func internal @tileRunSteps
// CPU-DAG: llvm.func @three_call(
// CPU-DAG: omp.parallel

// GPU:     gpu.module
// GPU:     llvm.func @three_call({{.*}}nvvm.kernel

fork.constructor @Leaf [i64]

// CHECK-LABEL: @three
// CHECK-NEXT:    %[[A:.*]] = fork.spawn @three(%arg0, %arg0
// CHECK-NEXT:    %[[B:.*]] = fork.spawn @three(%arg0, %arg1
// CHECK-NEXT:    call @three(%arg1, %arg1)
// CHECK-NEXT:    fork.join %[[B]]
// CHECK-NEXT:    fork.join %[[A]]
// CHECK-NEXT:    arith.addi
// CHECK-NEXT:    arith.muli
func.func @three(%x: i64, %y: i64) -> i64 {
  %a = call @three(%x, %x) : (i64, i64) -> i64
  %b = call @three(%x, %y) : (i64, i64) -> i64
  %c = call @three(%y, %y) : (i64, i64) -> i64
  %sum = arith.addi %a, %b : i64
  %result = call @multiply(%sum, %c) : (i64, i64) -> i64
  return %result : i64
}

// CHECK-NOT: @multiply
func.func private @multiply(%x: i64, %y: i64) -> i64 {
  %product = arith.muli %x, %y : i64
  return %product : i64
}

// CHECK-LABEL: @dependent
// CHECK-NOT:     fork.spawn
func.func private @dependent(%x: i64) -> (i64, i64) {
  %a = call @three(%x, %x) : (i64, i64) -> i64
  %b = call @three(%a, %x) : (i64, i64) -> i64
  return %a, %b : i64, i64
}

// A spawn would cost the tail call its frame.
// CHECK-LABEL: @before_a_tail_call
// CHECK-NOT:     fork.spawn
func.func private @before_a_tail_call(%x: i64) -> i64 {
  %a = call @three(%x, %x) : (i64, i64) -> i64
  %b = call @three(%x, %x) : (i64, i64) -> i64
  return %b : i64
}

// CHECK-LABEL: @guarded(
// CHECK:         %[[A:.*]] = fork.spawn @guarded.part(
// CHECK-NEXT:    call @three
// CHECK-NEXT:    fork.join %[[A]]
// CHECK-LABEL: private @guarded.part(
// CHECK:         cf.cond_br
// CHECK:         call @three
func.func private @guarded(%x: i64, %calls: i1) -> (i64, i64) {
  cf.cond_br %calls, ^call, ^next(%x : i64)
^call:
  %found = call @three(%x, %x) : (i64, i64) -> i64
  cf.br ^next(%found : i64)
^next(%a: i64):
  %b = call @three(%x, %x) : (i64, i64) -> i64
  return %a, %b : i64, i64
}

func.func private @look(%node: !fork.ref) -> i64 {
  %key = fork.open %node, @Leaf : i64
  %found = call @three(%key, %key) : (i64, i64) -> i64
  return %found : i64
}

// CHECK-LABEL: @lends
// CHECK:         fork.spawn @look.owning(
// CHECK-NOT:     fork.release
// CHECK-LABEL: private @look.owning(
// CHECK-NEXT:    call @look(%arg0)
// CHECK-NEXT:    fork.release %arg0
func.func private @lends(%x: i64) -> (i64, i64) {
  %leaf = fork.make @Leaf(%x : i64)
  %a = call @look(%leaf) : (!fork.ref) -> i64
  %b = call @three(%x, %x) : (i64, i64) -> i64
  return %a, %b : i64, i64
}
