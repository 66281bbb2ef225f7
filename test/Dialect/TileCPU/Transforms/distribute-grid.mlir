// RUN: tile-opt %s --tile-flatten-views --tilecpu-distribute-grid | FileCheck %s

// CHECK-LABEL: func.func private @launch.scratch(
// CHECK-SAME:    -> i32 attributes {tile.interface
// One block needs no threads.
// CHECK:       call @malloc
// CHECK:       call @block.scratch
// CHECK:       call @free
// CHECK:       call @omp_get_max_threads
// CHECK:       omp.parallel
// CHECK:         omp.wsloop nowait schedule(static)
// CHECK:           call @malloc
// CHECK:           llvm.atomicrmw add
// CHECK:           call @block.scratch
// CHECK:           call @free

// CHECK-LABEL: func.func private @block.scratch(
// CHECK-SAME:    %{{arg.}}: index, %{{arg.}}: index, %[[DEPTH:arg.]]: index,
// CHECK-SAME:    %{{arg.}}: index, %[[COLUMN:arg.]]: index, %{{arg.}}: index, %{{arg.}}: index,
// CHECK-SAME:    %[[ARENA:arg.]]: !tile.ptr<i8>)
// CHECK-NEXT:  tilecpu.store_lanes %[[DEPTH]], %[[ARENA]][%[[COLUMN]]]
tile.kernel @scratch() {
  %arena = tilecpu.arena 4096 zeroed 0
  %column = tile.block_id 1
  %depth = tile.num_blocks 2
  tilecpu.store_lanes %depth, %arena[%column] : index, <i8>
  tile.return
}

// CHECK-LABEL: func.func private @launch.0no_20scratch(
// CHECK-NOT: @malloc
tile.kernel @"no scratch"() {
  tile.return
}
