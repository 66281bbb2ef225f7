// RUN: tile-opt %s --tile-omp-merge-regions | FileCheck %s --implicit-check-not=omp.parallel

llvm.func @unknown(i32)
llvm.func @putchar(i32) -> i32
llvm.func @work(%n: i32) {
  %written = llvm.call @putchar(%n) : (i32) -> i32
  llvm.return
}

// CHECK-LABEL: @adjacent(
// CHECK-SAME:    %[[N:.*]]: i32
// CHECK:         %[[TWICE:.*]] = llvm.add
// CHECK-NEXT:    omp.parallel num_threads(%[[N]] : i32)
// CHECK-NEXT:      llvm.call @work(%[[N]])
// CHECK-NEXT:      omp.barrier
// CHECK-NEXT:      llvm.call @work(%[[TWICE]])
// CHECK-NEXT:      omp.barrier
// CHECK-NEXT:      llvm.call @work(%[[N]])
llvm.func @adjacent(%n: i32) {
  omp.parallel num_threads(%n : i32) {
    llvm.call @work(%n) : (i32) -> ()
    omp.terminator
  }
  %twice = llvm.add %n, %n : i32
  omp.parallel num_threads(%n : i32) {
    llvm.call @work(%twice) : (i32) -> ()
    omp.terminator
  }
  omp.parallel num_threads(%n : i32) {
    llvm.call @work(%n) : (i32) -> ()
    omp.terminator
  }
  llvm.return
}

// CHECK-LABEL:   @apart
// CHECK-COUNT-4:   omp.parallel
llvm.func @apart(%n: i32, %flag: i1, %shared: !llvm.ptr) {
  omp.parallel num_threads(%n : i32) {
    llvm.call @work(%n) : (i32) -> ()
    omp.terminator
  }
  omp.parallel if(%flag) {
    llvm.call @work(%n) : (i32) -> ()
    omp.terminator
  }
  omp.parallel {
    llvm.call @work(%n) : (i32) -> ()
    omp.terminator
  }
  %result = llvm.load %shared : !llvm.ptr -> i32
  omp.parallel {
    llvm.call @work(%result) : (i32) -> ()
    omp.terminator
  }
  llvm.return
}

// CHECK-LABEL:   @settings_may_change
// CHECK-COUNT-2:   omp.parallel
llvm.func @settings_may_change(%n: i32) {
  omp.parallel {
    llvm.call @unknown(%n) : (i32) -> ()
    omp.terminator
  }
  omp.parallel {
    omp.terminator
  }
  llvm.return
}
