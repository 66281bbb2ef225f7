// RUN: tile-opt %s --tile-omp-expand-sharing | tile-opt | FileCheck %s

omp.declare_reduction @sum : i32 init {
^bb0(%mold: i32):
  %zero = llvm.mlir.constant(0 : i32) : i32
  omp.yield(%zero : i32)
} combiner {
^bb0(%a: i32, %b: i32):
  %sum = llvm.add %a, %b : i32
  omp.yield(%sum : i32)
}

// The barrier comes after the parts are added.
// CHECK-LABEL: @reduce(
// CHECK-SAME:    %[[TOTAL:.*]]: !llvm.ptr
// CHECK:         %[[PART:.*]] = llvm.alloca
// CHECK:         omp.wsloop nowait {
// CHECK:           llvm.store %{{.*}}, %[[PART]]
// CHECK:         omp.critical(@tile.reduction)
// CHECK:           %[[SUM:.*]] = llvm.add
// CHECK-NEXT:      llvm.store %[[SUM]], %[[TOTAL]]
// CHECK:         omp.barrier
llvm.func @reduce(%total: !llvm.ptr, %n: i32) {
  omp.wsloop reduction(@sum %total -> %part : !llvm.ptr) {
    omp.loop_nest (%i) : i32 = (%n) to (%n) inclusive step (%n) {
      llvm.store %i, %part : i32, !llvm.ptr
      omp.yield
    }
  }
  llvm.return
}
