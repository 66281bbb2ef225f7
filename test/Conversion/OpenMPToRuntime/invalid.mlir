// RUN: tile-opt %s --omp-runtime=libomp --split-input-file --verify-diagnostics

llvm.func @construct() {
  // expected-error @below {{rules cannot lower 'omp.taskyield'}}
  omp.taskyield
  llvm.return
}

// -----

llvm.func @depend(%address: !llvm.ptr) {
  // expected-error @below {{no rule for 'task' with depend, untied}}
  omp.task untied depend(taskdependin -> %address : !llvm.ptr) {
    omp.terminator
  }
  llvm.return
}

// -----

llvm.func @ordered(%n: i32) {
  // expected-error @below {{no rule for 'loop' with ordered}}
  omp.wsloop ordered(0) {
    omp.loop_nest (%i) : i32 = (%n) to (%n) inclusive step (%n) {
      omp.yield
    }
  }
  llvm.return
}

// -----

func.func @too_early() {
  // expected-error @below {{to lie in an llvm.func of the module, got 'func.func'}}
  omp.barrier
  return
}
