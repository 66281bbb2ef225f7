// RUN: tile-opt %s --tilecpu-lower-multiply=features=+avx2,+avx512bw | FileCheck %s

// Blocks of 6 rows by 4 vectors, then one of the 2 rows that are left.
// CHECK-LABEL: @fma
// CHECK:          scf.for {{.*}} step %c6
// CHECK:            %{{.*}}:24 = scf.for
// CHECK-COUNT-24:     vector.fma {{.*}} : vector<16xf32>
// CHECK-NEXT:         scf.yield
// CHECK:          %{{.*}}:8 = scf.for
func.func @fma(%lhs: !tile.ptr<i8>, %rhs: !tile.ptr<i8>, %acc: !tile.ptr<i8>, %depth: index) {
  tilecpu.multiply fma %lhs, %rhs into %acc depth %depth
      {rows = 14, columns = 64, lhs_pitch = 9, strip_width = 64, strip_stride = 576,
       acc_pitch = 64, depth_granule = 1} : f32 -> f32
  return
}

// CHECK-LABEL: @ragged_pairs
// CHECK: tilecpu.load_lanes {{.*}} mask
// CHECK: tilecpu.prefetch
// CHECK: tilecpu.pair_dot
// CHECK: tilecpu.store_lanes {{.*}} mask
func.func @ragged_pairs(%lhs: !tile.ptr<i8>, %rhs: !tile.ptr<i8>, %acc: !tile.ptr<i8>, %depth: index) {
  tilecpu.multiply pairs %lhs, %rhs into %acc depth %depth ahead [%depth] pitches [%depth]
      {rows = 1, columns = 13, lhs_pitch = 8, strip_width = 16, strip_stride = 128,
       acc_pitch = 13, depth_granule = 8,
       ahead_rows = array<i64: 1>, ahead_bytes = array<i64: 512>} : bf16 -> f32
  return
}

// The sums start from what undoes the rhs's excess of 128, and not from memory.
// CHECK-LABEL: @fresh_quads
// CHECK:      tilecpu.quad_dot
// CHECK:      %[[EXCESS:.*]] = vector.reduction <add>
// CHECK-NOT:  tilecpu.load_lanes
// CHECK:      %[[LANES:.*]] = vector.broadcast %[[EXCESS]]
// CHECK-NEXT: arith.subi %{{.*}}, %[[LANES]]
// CHECK:      tilecpu.quad_dot
func.func @fresh_quads(%lhs: !tile.ptr<i8>, %rhs: !tile.ptr<i8>, %acc: !tile.ptr<i8>, %depth: index) {
  tilecpu.multiply quads %lhs, %rhs into fresh %acc depth %depth
      {rows = 1, columns = 16, lhs_pitch = 8, strip_width = 16, strip_stride = 128,
       acc_pitch = 16, depth_granule = 8} : i8 -> i32
  return
}

// All four operands are live at once, so that each has its own register.
// CHECK-LABEL: @amx
// CHECK-COUNT-4: amx.tile_load {{.*}} into !amx.tile<16x16xf32>
// CHECK:         %{{.*}}:4 = scf.for {{.*}} step %c16
// CHECK:           %[[TOP:.*]] = amx.tile_load
// CHECK:           %[[LEFT:.*]] = tilecpu.stream_tile
// CHECK:           amx.tile_mulf %[[TOP]], %[[LEFT]]
// CHECK:           %[[RIGHT:.*]] = tilecpu.stream_tile
// CHECK:           %[[BOTTOM:.*]] = amx.tile_load
// CHECK:           amx.tile_mulf %[[TOP]], %[[RIGHT]]
// CHECK:           amx.tile_mulf %[[BOTTOM]], %[[LEFT]]
// CHECK:           amx.tile_mulf %[[BOTTOM]], %[[RIGHT]]
// CHECK-COUNT-4: amx.tile_store
func.func @amx(%lhs: !tile.ptr<i8>, %rhs: !tile.ptr<i8>, %acc: !tile.ptr<i8>, %depth: index) {
  tilecpu.multiply amx %lhs, %rhs into %acc depth %depth
      {rows = 32, columns = 32, lhs_pitch = 64, strip_width = 32, strip_stride = 2048,
       acc_pitch = 32, depth_granule = 16} : bf16 -> f32
  return
}
