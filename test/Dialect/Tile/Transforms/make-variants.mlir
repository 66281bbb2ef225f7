// RUN: tile-opt %s --tile-make-variants | FileCheck %s
// RUN: tile-opt %s --tile-make-variants --tile-make-variants | FileCheck %s
// RUN: tile-opt %s --tile-make-variants=alignment=16 | FileCheck %s --check-prefix=ALIGNED
// RUN: not tile-opt %s --tile-make-variants=alignment=0 2>&1 | FileCheck %s --check-prefix=ERROR

// ERROR: make-variants.mlir:{{.*}} error: expected an alignment that is a power of two up to 4096, got 0

// CHECK: tile.kernel @ranks_dense(
// CHECK-SAME: !tile.view<?x?xf32> {tile.facts = #tile.facts<unit_stride = 1, noalias = true>}
// CHECK-SAME: !tile.view<?xf32> {tile.facts = #tile.facts<unit_stride = 0, noalias = true>}
// CHECK-SAME: !tile.view<f32> {tile.facts = #tile.facts<noalias = true>}
// CHECK-SAME: : f32) attributes {tile.variant_of = "ranks"}
// CHECK-NEXT: tile.store
// CHECK-NEXT: tile.return
// CHECK-NEXT: }
// CHECK-NEXT: tile.kernel @ranks({{[^{]*}}) {
// CHECK-NEXT: tile.store
// CHECK-NEXT: tile.return
// CHECK-NEXT: }

// ALIGNED-LABEL: @ranks_dense(
// ALIGNED-SAME: <align = 16, unit_stride = 1, stride_align = 16, extent_align = 16, bounded = true, noalias = true>
// ALIGNED-SAME: <align = 16, unit_stride = 0, noalias = true>
// ALIGNED-SAME: #tile.facts<noalias = true>
tile.kernel @ranks(%matrix: !tile.view<?x?xf32>, %vector: !tile.view<?xf32>, %scalar: !tile.view<f32>, %x: f32) {
  tile.store %x, %scalar[] : f32, !tile.view<f32>
  tile.return
}

// No launch could check overlap with a pointer, so a copy would add nothing.
// CHECK-NEXT: tile.kernel @pointer(
// CHECK-NEXT: tile.return
// CHECK-NEXT: }

// ALIGNED-LABEL: @pointer_dense(
// ALIGNED-SAME: !tile.ptr<f32> {tile.facts = #tile.facts<align = 16>}, %{{.*}}: !tile.view<f32>)
tile.kernel @pointer(%p: !tile.ptr<f32>, %v: !tile.view<f32>) {
  tile.return
}

// CHECK-NEXT: tile.kernel @flattened(
// CHECK-NEXT: tile.return
// CHECK-NEXT: }
// ALIGNED-NOT: @flattened_dense
tile.kernel @flattened(%p: !tile.ptr<f32>)
    attributes {tile.interface = #tile.interface<"flattened"(<name = "v", type = !tile.view<f32>>)>} {
  tile.return
}

// CHECK-NEXT: tile.kernel @stated_dense(
// CHECK-SAME: <align = 64, unit_stride = 0, noalias = true>

// Rows of 6 f16 are 12 bytes long.
// ALIGNED-LABEL: @stated_dense(
// ALIGNED-SAME: <align = 64, unit_stride = 0, stride_align = 4, extent_align = 4, bounded = true, noalias = true>
tile.kernel @stated(%v: !tile.view<6x?xf16> {tile.facts = #tile.facts<align = 64, unit_stride = 0>}) {
  tile.return
}

// CHECK: tile.kernel @taken_dense() {
// CHECK: tile.kernel @taken_dense_0({{.*}} attributes {tile.variant_of = "taken"}
// CHECK: tile.kernel @taken(
tile.kernel @taken_dense() {
  tile.return
}

tile.kernel @taken(%v: !tile.view<?xf32>) {
  tile.return
}
