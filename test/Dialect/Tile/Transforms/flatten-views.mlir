// RUN: tile-opt %s --tile-flatten-views --split-input-file --verify-diagnostics | FileCheck %s
// RUN: tile-opt %s --tile-flatten-views --tile-flatten-views --tile-check-program \
// RUN:   --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: tile.kernel @signature
// CHECK-SAME: (%[[X:.*]]: f32, %[[BASE:.*]]: !tile.ptr<f32>, %[[EXTENT:.*]]: index, %[[STRIDE:.*]]: index)
// CHECK-SAME: #tile.interface<"signature"(<name = "arg0", type = f32>, <name = "out", type = !tile.view<?xf32>, written = true>)>
// CHECK-NEXT: %[[ALIGNED:.*]] = tile.assume %[[BASE]] multiple_of 4 :
// CHECK-NEXT: %[[LENGTH:.*]] = tile.assume %[[EXTENT]] min 0 :
// CHECK-NEXT: %[[VIEW:.*]] = tile.make_view %[[ALIGNED]] extents [%[[LENGTH]]] strides [%[[STRIDE]]]
// CHECK: tile.store %{{.*}}, %[[VIEW]]
tile.kernel @signature(%x: f32, %out: !tile.view<?xf32> loc("out")) {
  %i = tile.block_id 0
  %tile = tile.broadcast %x : f32 -> tensor<4xf32>
  tile.store %tile, %out[%i] : tensor<4xf32>, !tile.view<?xf32>
  tile.return
}

// CHECK-LABEL: tile.kernel @facts
// CHECK-SAME: (%[[BASE:.*]]: !tile.ptr<f16> {tile.facts = #tile.facts<noalias = true>},
// CHECK-SAME: %{{.*}}: index, %[[COLUMNS:.*]]: index, %[[PITCH:.*]]: index, %{{.*}}: index)
// CHECK-SAME: attributes {tile.interface = #tile.interface<"original"({{.*}}facts = <align = 32{{.*}})>} {
// CHECK-NEXT: %[[P:.*]] = tile.assume %[[BASE]] multiple_of 32 :
// CHECK-NEXT: %[[M:.*]] = arith.constant 3 : index
// CHECK-NEXT: %[[N:.*]] = tile.assume %[[COLUMNS]] multiple_of 4 min 1 max 1073741824 :
// CHECK-NEXT: %[[S:.*]] = tile.assume %[[PITCH]] multiple_of 8 min 1 max 68719476736 :
// CHECK-NEXT: %[[T:.*]] = arith.constant 1 : index
// CHECK-NEXT: tile.make_view %[[P]] extents [%[[M]], %[[N]]] strides [%[[S]], %[[T]]]
tile.kernel @facts(%v: !tile.view<3x?xf16> {tile.facts = #tile.facts<align = 32, unit_stride = 1,
                       stride_align = 16, extent_align = 8, bounded = true, noalias = true>})
    attributes {tile.variant_of = "original"} {
  tile.return
}

!view = !tile.view<?xi8>

// Either view may be the one that is written; the third is only read.
// CHECK-LABEL: tile.kernel @select
// CHECK-SAME: "arg0", type = !tile.view<?xi8>, written = true>
// CHECK-SAME: "arg1", type = !tile.view<?xi8>, written = true>
// CHECK-SAME: "arg2", type = !tile.view<?xi8>>
// CHECK: %[[BASE:.*]] = arith.select {{.*}} : !tile.ptr<i8>
// CHECK-NEXT: %[[EXTENT:.*]] = arith.select {{.*}} : index
// CHECK-NEXT: %[[STRIDE:.*]] = arith.select {{.*}} : index
// CHECK-NEXT: %[[VIEW:.*]] = tile.make_view %[[BASE]] extents [%[[EXTENT]]] strides [%[[STRIDE]]]
// CHECK: tile.store %{{.*}}, %[[VIEW]]
tile.kernel @select(%a: !view, %b: !view, %c: !view, %flag: i1, %i: index) {
  %to = arith.select %flag, %a, %b : !view
  %tile = tile.load %c[%i] : !view -> tensor<4xi8>
  tile.store %tile, %to[%i] : tensor<4xi8>, !view
  tile.return
}

// The second view is written only after the two change places.
// CHECK-LABEL: tile.kernel @loop
// CHECK-SAME: "arg0", type = !tile.view<?xi8>, written = true>
// CHECK-SAME: "arg1", type = !tile.view<?xi8>, written = true>
// CHECK: scf.for {{.*}} iter_args(%[[P:[^ ]*]] = {{[^,]*}}, %[[N:[^ ]*]] = {{[^,]*}}, %[[S:[^ ]*]] =
// CHECK-SAME: -> (!tile.ptr<i8>, index, index, !tile.ptr<i8>, index, index)
// CHECK: %[[VIEW:.*]] = tile.make_view %[[P]] extents [%[[N]]] strides [%[[S]]]
// CHECK: tile.store %{{.*}}, %[[VIEW]]
tile.kernel @loop(%a: !view, %b: !view, %n: index, %step: index) {
  %0:2 = scf.for %i = %step to %n step %step iter_args(%to = %a, %from = %b) -> (!view, !view) {
    %tile = tile.load %from[%i] : !view -> tensor<4xi8>
    tile.store %tile, %to[%i] : tensor<4xi8>, !view
    scf.yield %from, %to : !view, !view
  }
  tile.return
}

// Each carried pointer keeps to its own argument.
// CHECK-LABEL: tile.kernel @carried_pointers
// CHECK-SAME: "arg0", type = !tile.ptr<i8>>
// CHECK-SAME: "arg1", type = !tile.ptr<i8>, written = true>
// CHECK-SAME: "arg2", type = !tile.ptr<i8>>
// CHECK-SAME: "arg3", type = !tile.ptr<i8>, written = true>
tile.kernel @carried_pointers(%a: !tile.ptr<i8>, %b: !tile.ptr<i8>, %c: !tile.ptr<i8>, %d: !tile.ptr<i8>,
                              %n: index) {
  %0:4 = scf.for %i = %n to %n step %n iter_args(%p = %a, %q = %b, %r = %c, %s = %d)
      -> (!tile.ptr<i8>, !tile.ptr<i8>, !tile.ptr<i8>, !tile.ptr<i8>) {
    %x = tile.gather %p : !tile.ptr<i8>
    tile.scatter %x, %q : !tile.ptr<i8>
    tile.scatter %x, %s : !tile.ptr<i8>
    %next = tile.offset %q, %n : !tile.ptr<i8>, index
    scf.yield %p, %next, %r, %s : !tile.ptr<i8>, !tile.ptr<i8>, !tile.ptr<i8>, !tile.ptr<i8>
  }
  tile.return
}

// Pointers are followed through branches, loops and tiles.
// CHECK-LABEL: tile.kernel @branch_and_while
// CHECK-SAME: "arg0", type = !tile.view<?xi8>, written = true>
// CHECK-SAME: "arg1", type = !tile.view<?xi8>, written = true>
// CHECK-SAME: "arg2", type = !tile.ptr<i8>, written = true>
// CHECK: %[[PARTS:.*]]:3 = scf.if {{.*}} -> (!tile.ptr<i8>, index, index)
// CHECK: %[[LAST:.*]]:3 = scf.while ({{.*}} = %[[PARTS]]#0, {{.*}} -> (!tile.ptr<i8>, index, index)
// CHECK: tile.make_view %[[LAST]]#0 extents [%[[LAST]]#1] strides [%[[LAST]]#2]
tile.kernel @branch_and_while(%a: !view, %b: !view, %p: !tile.ptr<i8>, %flag: i1, %n: index) {
  %first = scf.if %flag -> !view {
    scf.yield %a : !view
  } else {
    %made = tile.make_view %p extents [%n] strides [%n] : !view
    scf.yield %made : !view
  }
  %last = scf.while (%v = %first) : (!view) -> !view {
    %extent = tile.extent %v, 0 : !view
    %short = arith.cmpi slt, %extent, %n : index
    scf.condition(%short) %v : !view
  } do {
  ^bb0(%v: !view):
    scf.yield %b : !view
  }
  %base = tile.base %last : !view
  %pointers = tile.broadcast %base : !tile.ptr<i8> -> tensor<4x!tile.ptr<i8>>
  %values = tile.iota : tensor<4xi8>
  tile.scatter %values, %pointers : tensor<4x!tile.ptr<i8>>
  tile.return
}

// -----

tile.kernel @calls(%v: !tile.view<f32>) {
  // expected-error @+1 {{must be inlined before views are flattened}}
  func.call @may_write(%v) : (!tile.view<f32>) -> ()
  tile.return
}

func.func private @may_write(!tile.view<f32>)
