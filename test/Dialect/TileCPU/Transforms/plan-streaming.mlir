// DEFINE: %{plan} = --tile-flatten-views --canonicalize --tilecpu-plan-streaming
// RUN: tile-opt %s %{plan}='features=+sse2 stream-bytes=4096' | FileCheck %s
// RUN: tile-opt %s %{plan}=features=+neon | FileCheck %s --check-prefix=ARM --implicit-check-not=stream_bytes
// RUN: tile-opt %s %{plan}=features=+sse2 --tilecpu-vectorize --tilecpu-distribute-grid \
// RUN:   | FileCheck %s --check-prefix=LOOPS

// CHECK-LABEL: @apart
// CHECK:       %[[Y:.*]] = tile.make_view {{.*}}tilecpu.stream_bytes = 4096
// CHECK:       tile.store %{{.*}}, %[[Y]]
// ARM:         @apart
// LOOPS-LABEL: func.func private @launch.apart
// LOOPS:       omp.parallel
// LOOPS:         tilecpu.drain
// LOOPS-LABEL: func.func private @block.apart
// LOOPS:       tilecpu.stream_lanes
tile.kernel @apart(%x: !tile.view<?xf32>,
                   %y: !tile.view<?xf32> {tile.facts = #tile.facts<noalias = true, unit_stride = 0>}) {
  %i = tile.block_id 0
  %tile = tile.load %x[%i] : !tile.view<?xf32> -> tensor<1000xf32>
  tile.store %tile, %y[%i] : tensor<1000xf32>, !tile.view<?xf32>
  tile.return
}

// CHECK-LABEL: @may_overlap
// CHECK-NOT:   stream_bytes
tile.kernel @may_overlap(%x: !tile.view<?xf32>, %y: !tile.view<?xf32>) {
  %i = tile.block_id 0
  %tile = tile.load %x[%i] : !tile.view<?xf32> -> tensor<1000xf32>
  tile.store %tile, %y[%i] : tensor<1000xf32>, !tile.view<?xf32>
  tile.return
}
