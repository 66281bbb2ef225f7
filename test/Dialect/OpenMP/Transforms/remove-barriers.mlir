// RUN: tile-opt %s --tile-omp-remove-barriers | FileCheck %s --implicit-check-not=omp.barrier

llvm.func @work()
llvm.func @lend(!llvm.ptr)

// CHECK-LABEL: @ends_and_repeats
// CHECK:         llvm.call @work
// CHECK-NEXT:    omp.barrier
// CHECK:         omp.single {
// CHECK:         omp.wsloop nowait
llvm.func @ends_and_repeats(%n: i32) {
  omp.parallel {
    %one = llvm.mlir.constant(1 : i32) : i32
    %own = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
    omp.barrier
    llvm.call @work() : () -> ()
    omp.barrier
    llvm.store %n, %own : i32, !llvm.ptr
    omp.barrier
    omp.single {
      llvm.call @work() : () -> ()
      omp.terminator
    }
    omp.barrier
    omp.wsloop {
      omp.loop_nest (%i) : i32 = (%one) to (%n) step (%one) {
        llvm.call @work() : () -> ()
        omp.yield
      }
    }
    omp.barrier
    omp.terminator
  }
  llvm.return
}

// CHECK-LABEL: @shared_access
// CHECK:         llvm.load
// CHECK-NEXT:    omp.barrier
// CHECK:         omp.single nowait
// CHECK:         omp.barrier
llvm.func @shared_access(%shared: !llvm.ptr) {
  omp.parallel {
    %value = llvm.load %shared : !llvm.ptr -> i32
    omp.barrier
    omp.single nowait {
      llvm.store %value, %shared : i32, !llvm.ptr
      omp.terminator
    }
    omp.barrier
    llvm.call @work() : () -> ()
    omp.terminator
  }
  llvm.return
}

// The variable must outlive the task, and whoever was lent it.
// CHECK-LABEL: @frame_in_use
// CHECK:         omp.single {
// CHECK:         llvm.call @lend
// CHECK-NEXT:    omp.barrier
llvm.func @frame_in_use(%n: i32) {
  %one = llvm.mlir.constant(1 : i32) : i32
  omp.parallel {
    %own = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
    omp.single {
      omp.task {
        llvm.store %n, %own : i32, !llvm.ptr
        omp.terminator
      }
      omp.terminator
    }
    omp.terminator
  }
  omp.parallel {
    %own = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
    llvm.call @lend(%own) : (!llvm.ptr) -> ()
    omp.barrier
    omp.terminator
  }
  llvm.return
}

// A caller may rely on it.
// CHECK-LABEL: @orphaned
// CHECK:         omp.barrier
llvm.func @orphaned() {
  omp.barrier
  llvm.return
}
