// RUN: tile-opt %s --tile-omp-forward-scalars | FileCheck %s

llvm.func @lend(!llvm.ptr)

// CHECK-LABEL: @variables
// CHECK:         %[[READ:.*]] = llvm.alloca
// CHECK-NEXT:    %[[WRITTEN:.*]] = llvm.alloca
// CHECK-NEXT:    %[[LENT:.*]] = llvm.alloca
// CHECK:         omp.task
// CHECK-NEXT:      llvm.load %[[READ]]
// CHECK:         %[[VALUE:.*]] = llvm.load %[[READ]]
// CHECK-NEXT:    omp.parallel
// CHECK-NEXT:      llvm.load %[[WRITTEN]]
// CHECK-NEXT:      llvm.load %[[LENT]]
// CHECK-NEXT:      llvm.store %[[VALUE]], %[[WRITTEN]]
llvm.func @variables(%n: i32) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %read = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %written = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %lent = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %n, %read : i32, !llvm.ptr
  llvm.call @lend(%lent) : (!llvm.ptr) -> ()
  omp.task {
    %later = llvm.load %read : !llvm.ptr -> i32
    omp.terminator
  }
  omp.parallel {
    %a = llvm.load %read : !llvm.ptr -> i32
    %b = llvm.load %written : !llvm.ptr -> i32
    %c = llvm.load %lent : !llvm.ptr -> i32
    llvm.store %a, %written : i32, !llvm.ptr
    omp.terminator
  }
  llvm.return
}
