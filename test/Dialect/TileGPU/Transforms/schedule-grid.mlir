// RUN: tile-opt %s --tilegpu-schedule-grid | FileCheck %s --implicit-check-not=tile.block_id

// CHECK-LABEL: @one_block_a_point
// CHECK-NEXT: gpu.block_id x
// CHECK-NOT:  tilegpu.grid_loop
tile.kernel @one_block_a_point(%out: !tile.view<index>) {
  %z = tile.block_id 2
  tile.store %z, %out[] : index, !tile.view<index>
  tile.return
}

// CHECK-LABEL: @persistent
// CHECK-NEXT: tilegpu.ring
// CHECK-NEXT: tilegpu.grid_loop
// CHECK:        tile.store
// CHECK-NEXT: }
// CHECK-NEXT: tile.return
tile.kernel @persistent(%out: !tile.view<index>) {
  %y = tile.block_id 1
  %ring = tilegpu.ring : !tilegpu.ring<!tilegpu.buffer<8x8xf32>>
  tile.store %y, %out[] : index, !tile.view<index>
  tile.return
}
