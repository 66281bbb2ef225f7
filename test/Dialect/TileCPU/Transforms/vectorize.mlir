// RUN: tile-opt %s --tile-flatten-views --canonicalize --tilecpu-bufferize --tilecpu-limit-fusion \
// RUN:   --tilecpu-vectorize=features=+avx2 --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not=tensor

#row = #tile.facts<unit_stride = 0, noalias = true>
#rows = #tile.facts<unit_stride = 1, noalias = true>

// CHECK-LABEL: @masks_only_at_the_edges
// CHECK:      scf.for {{.*}} step %c8
// CHECK-NEXT:   arith.addi
// CHECK-NEXT:   %[[XS:.*]] = tilecpu.load_lanes %{{[^ ]*}} : <f32> -> vector<8xf32>
// CHECK-NEXT:   %[[SQUARES:.*]] = arith.mulf %[[XS]], %[[XS]] fastmath<contract>
// CHECK:        tilecpu.store_lanes %[[SQUARES]], %{{[^ ]*}} : vector<8xf32>
// CHECK:      scf.while
// CHECK:        tilecpu.load_lanes {{.*}} mask
// CHECK:        tilecpu.store_lanes {{.*}} mask
tile.kernel @masks_only_at_the_edges(%x: !tile.view<?xf32> {tile.facts = #row},
                                     %y: !tile.view<?xf32> {tile.facts = #row}, %i: index) {
  %xs = tile.load %x[%i] : !tile.view<?xf32> -> tensor<100xf32>
  %squares = arith.mulf %xs, %xs : tensor<100xf32>
  tile.store %squares, %y[%i] : tensor<100xf32>, !tile.view<?xf32>
  tile.return
}

// CHECK-LABEL: @unknown_stride_is_tested
// CHECK: arith.cmpi eq, %arg2, %c1
// CHECK: scf.for
// CHECK:   tilecpu.store_lanes
// CHECK: scf.while
// CHECK:   tilecpu.scatter_lanes
tile.kernel @unknown_stride_is_tested(%y: !tile.view<?xi32>, %i: index) {
  %lanes = tile.iota : tensor<64xi32>
  tile.store %lanes, %y[%i] : tensor<64xi32>, !tile.view<?xi32>
  tile.return
}

// CHECK-LABEL: @consecutive_pointers
// CHECK-NOT: scatter_lanes
// CHECK:     tilecpu.store_lanes {{.*}} : vector<8xi32>
// CHECK-NOT: scatter_lanes
tile.kernel @consecutive_pointers(%y: !tile.ptr<i32>) {
  %lanes = tile.iota : tensor<64xi32>
  %base = tile.broadcast %y : !tile.ptr<i32> -> tensor<64x!tile.ptr<i32>>
  %pointers = tile.offset %base, %lanes : tensor<64x!tile.ptr<i32>>, tensor<64xi32>
  tile.scatter %lanes, %pointers : tensor<64x!tile.ptr<i32>>
  tile.return
}

// CHECK-LABEL: @reduction_has_four_chains
// CHECK: scf.for {{.*}} step %c32 {{.*}} -> (vector<32xf32>)
// CHECK: vector.extract %{{.*}}[0] : f32
tile.kernel @reduction_has_four_chains(%x: !tile.view<?xf32> {tile.facts = #row},
                                       %y: !tile.ptr<f32>, %i: index) {
  %xs = tile.load %x[%i] : !tile.view<?xf32> -> tensor<1000xf32>
  %sum = tile.reduce %xs axis 0 identities [0.0 : f32] : tensor<1000xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    %both = arith.addf %a, %b : f32
    tile.yield %both : f32
  }
  tile.scatter %sum, %y : !tile.ptr<f32>
  tile.return
}

// CHECK-LABEL: @transposition_in_registers
// CHECK-NOT: gather_lanes
// CHECK:     tilecpu.prefetch
// CHECK-COUNT-24: vector.shuffle
// CHECK-NOT: {{gather|scatter}}_lanes
tile.kernel @transposition_in_registers(%x: !tile.view<?x?xf32> {tile.facts = #rows},
                                        %y: !tile.view<?x?xf32> {tile.facts = #rows}, %i: index) {
  %tile = tile.load %x[%i, %i] : !tile.view<?x?xf32> -> tensor<32x48xf32>
  %turned = tile.permute %tile [1, 0] : tensor<32x48xf32> -> tensor<48x32xf32>
  tile.store %turned, %y[%i, %i] : tensor<48x32xf32>, !tile.view<?x?xf32>
  tile.return
}

// CHECK-LABEL: @pairs_are_parted_and_joined_by_shuffles
// CHECK-NOT: {{gather|scatter}}_lanes
// CHECK:     vector.shuffle {{.*}} [0, 2, 4, 6, 9, 11, 13, 15]
// CHECK-NOT: {{gather|scatter}}_lanes
// CHECK:     vector.shuffle {{.*}} [0, 8, 1, 9, 2, 10, 3, 11]
// CHECK-NOT: {{gather|scatter}}_lanes
// CHECK:     tile.return
tile.kernel @pairs_are_parted_and_joined_by_shuffles(
    %x: !tile.view<128xf32> {tile.facts = #tile.facts<unit_stride = 0>}, %i: index) {
  %row = tile.load %x[%i] : !tile.view<128xf32> -> tensor<128xf32>
  %pairs = tile.reshape %row : tensor<128xf32> -> tensor<64x2xf32>
  %first = tile.slice %pairs[0, 0] : tensor<64x2xf32> -> tensor<64x1xf32>
  %second = tile.slice %pairs[0, 1] : tensor<64x2xf32> -> tensor<64x1xf32>
  %swapped = tile.concat %second, %first axis 1 : tensor<64x1xf32>, tensor<64x1xf32> -> tensor<64x2xf32>
  %flat = tile.reshape %swapped : tensor<64x2xf32> -> tensor<128xf32>
  tile.store %flat, %x[%i] : tensor<128xf32>, !tile.view<128xf32>
  tile.return
}
