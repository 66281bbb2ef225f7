// RUN: tile-opt %s --tile-desynchronize --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @own_tiles
// CHECK-NOT:     barrier
// CHECK:         %[[TURN:.*]] = tile.enter_gate 3
// CHECK-NEXT:    scf.for
// CHECK:         tile.leave_gate %[[TURN]]
// CHECK-NEXT:    tile.grid_barrier
// CHECK-NOT:     gate
tile.kernel @own_tiles(%x: !tile.view<?xf32>, %tiles: index) attributes {tile.desynchronize = 3} {
  %width = arith.constant 1024 : index
  %zeros = arith.constant dense<0.0> : tensor<1024xf32>
  %block = tile.block_id 0
  %blocks = tile.num_blocks 0
  %own = arith.muli %block, %width : index
  tile.store %zeros, %x[%own] : tensor<1024xf32>, !tile.view<?xf32>
  // expected-remark @below {{the barrier is dropped}}
  tile.grid_barrier
  scf.for %index = %block to %tiles step %blocks {
    %start = arith.muli %index, %width : index
    %tile = tile.load %x[%start] : !tile.view<?xf32> -> tensor<1024xf32>
    %twice = arith.addf %tile, %tile : tensor<1024xf32>
    // expected-note @below {{which is here}}
    tile.store %twice, %x[%start] : tensor<1024xf32>, !tile.view<?xf32>
  }
  // expected-remark @below {{admits 3 blocks at a time}}
  // expected-remark @below {{the barrier stays}}
  tile.grid_barrier
  %any = tile.load %x[%tiles] : !tile.view<?xf32> -> tensor<1xf32>
  tile.return
}

// CHECK-LABEL: @not_asked
// CHECK-NEXT:    tile.grid_barrier
tile.kernel @not_asked() {
  tile.grid_barrier
  tile.return
}
