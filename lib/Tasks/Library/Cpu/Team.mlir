// The OpenMP of the task library, which the chosen runtime's rules then lower. See Host.h.

llvm.func @tileForEach(%body: !llvm.ptr, %data: !llvm.ptr, %count: i64) {
  omp.parallel {
    %zero = llvm.mlir.constant(0 : i64) : i64
    %one = llvm.mlir.constant(1 : i64) : i64
    omp.wsloop nowait schedule(static) {
      omp.loop_nest (%number) : i64 = (%zero) to (%count) step (%one) {
        llvm.call %body(%data, %number) : !llvm.ptr, (!llvm.ptr, i64) -> ()
        omp.yield
      }
    }
    omp.terminator
  }
  llvm.return
}

llvm.func @tileDefer(%body: !llvm.ptr, %data: !llvm.ptr, %argument: !llvm.ptr) {
  omp.task {
    llvm.call %body(%data, %argument) : !llvm.ptr, (!llvm.ptr, !llvm.ptr) -> ()
    omp.terminator
  }
  llvm.return
}
