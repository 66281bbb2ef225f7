// Every form of every operation, type and attribute prints as it was written,
// and survives text, generic text and bytecode.

// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

// CHECK-LABEL: tile.kernel @types(
// CHECK-SAME: !tile.view<f32>, %{{.*}}: !tile.view<?x3x0xi1>, %{{.*}}: !tile.view<0xf64>,
// CHECK-SAME: !tile.view<9223372036854775807xindex>, %{{.*}}: !tile.ptr<bf16>, %{{.*}}: i8)
// CHECK-NEXT: tile.return
tile.kernel @types(%scalar: !tile.view<f32>, %mixed: !tile.view<?x3x0xi1>, %empty: !tile.view<0xf64>,
                   %long: !tile.view<9223372036854775807xindex>, %p: !tile.ptr<bf16>, %n: i8) {
  tile.return
}

// CHECK-LABEL: tile.kernel @facts(
// CHECK-SAME: #tile.facts<>
// CHECK-SAME: #tile.facts<unit_stride = 0>
// CHECK-SAME: #tile.facts<align = 4096, unit_stride = 1, stride_align = 16, extent_align = 32, bounded = true, noalias = true, narrow = true>
// CHECK-SAME: attributes {tile.variant_of = "other"}
tile.kernel @facts(
    %none: !tile.ptr<f32> {tile.facts = #tile.facts<align = 1, noalias = false>},
    %first: !tile.view<?x?xf32> {tile.facts = #tile.facts<unit_stride = 0>},
    %all: !tile.view<?x?xf32> {tile.facts = #tile.facts<noalias = true, bounded = true, narrow = true,
        extent_align = 32, stride_align = 16, unit_stride = 1, align = 4096>})
    attributes {tile.variant_of = "other"} {
  tile.return
}

// CHECK-LABEL: tile.kernel @no_parameters
// CHECK-SAME: #tile.interface<"a \22b\22"()>
tile.kernel @no_parameters() attributes {tile.interface = #tile.interface<"a \"b\""()>} {
  tile.return
}

// CHECK-LABEL: tile.kernel @interface
// CHECK-SAME: #tile.interface<"k"(<name = "p", type = !tile.ptr<f32>, written = true, facts = <align = 16>>, <name = "n", type = i32>)>
tile.kernel @interface(%p: !tile.ptr<f32>, %n: i32) attributes {tile.interface = #tile.interface<"k"(
    <name = "p", type = !tile.ptr<f32>, written = true, facts = <align = 16>>,
    <name = "n", type = i32>)>} {
  tile.return
}

// CHECK-LABEL: @scalars
// CHECK-SAME: (%[[N:.*]]: i32, %[[P:.*]]: !tile.ptr<f32>)
func.func @scalars(%n: i32, %p: !tile.ptr<f32>) {
  // CHECK-NEXT: tile.block_id 2
  %0 = tile.block_id 2
  // CHECK-NEXT: tile.num_blocks 0
  %1 = tile.num_blocks 0
  // CHECK-NEXT: tile.assume %[[N]] : i32
  %2 = tile.assume %n : i32
  // CHECK-NEXT: tile.assume %[[N]] min -9223372036854775808 max -1 : i32
  %3 = tile.assume %n min -9223372036854775808 max -1 : i32
  // CHECK-NEXT: tile.assume %[[P]] multiple_of 64 : !tile.ptr<f32>
  %4 = tile.assume %p multiple_of 64 : !tile.ptr<f32>
  return
}

// CHECK-LABEL: @views
// CHECK-SAME: (%[[P:.*]]: !tile.ptr<f16>, %[[I:.*]]: index, %[[J:.*]]: index, %[[PAD:.*]]: f16)
func.func @views(%p: !tile.ptr<f16>, %i: index, %j: index, %pad: f16) {
  // CHECK-NEXT: %[[V:.*]] = tile.make_view %[[P]] extents [%[[I]], %[[J]]] strides [%[[J]], %[[I]]] : !tile.view<?x7xf16>
  %v = tile.make_view %p extents [%i, %j] strides [%j, %i] : !tile.view<?x7xf16>
  // CHECK-NEXT: tile.base %[[V]] : !tile.view<?x7xf16>
  %0 = tile.base %v : !tile.view<?x7xf16>
  // CHECK-NEXT: tile.extent %[[V]], 1 : !tile.view<?x7xf16>
  %1 = tile.extent %v, 1 : !tile.view<?x7xf16>
  // CHECK-NEXT: tile.stride %[[V]], 0 : !tile.view<?x7xf16>
  %2 = tile.stride %v, 0 : !tile.view<?x7xf16>
  // CHECK-NEXT: %[[T:.*]] = tile.load %[[V]][%[[I]], %[[J]]] : !tile.view<?x7xf16> -> tensor<3x5xf16>
  %t = tile.load %v[%i, %j] : !tile.view<?x7xf16> -> tensor<3x5xf16>
  // CHECK-NEXT: tile.load %[[V]][%[[I]], %[[J]]] padding %[[PAD]] : !tile.view<?x7xf16> -> tensor<1x96xf16>
  %3 = tile.load %v[%i, %j] padding %pad : !tile.view<?x7xf16> -> tensor<1x96xf16>
  // CHECK-NEXT: tile.store %[[T]], %[[V]][%[[J]], %[[I]]] : tensor<3x5xf16>, !tile.view<?x7xf16>
  tile.store %t, %v[%j, %i] : tensor<3x5xf16>, !tile.view<?x7xf16>

  // CHECK-NEXT: %[[S:.*]] = tile.make_view %[[P]] extents [] strides [] : !tile.view<f16>
  %s = tile.make_view %p extents [] strides [] : !tile.view<f16>
  // CHECK-NEXT: %[[X:.*]] = tile.load %[[S]][] : !tile.view<f16> -> f16
  %x = tile.load %s[] : !tile.view<f16> -> f16
  // CHECK-NEXT: tile.store %[[X]], %[[S]][] : f16, !tile.view<f16>
  tile.store %x, %s[] : f16, !tile.view<f16>
  return
}

// CHECK-LABEL: @pointers
// CHECK-SAME: (%[[P:.*]]: tensor<5x!tile.ptr<i1>>, %[[BY:.*]]: tensor<5xi8>, %[[M:.*]]: tensor<5xi1>,
// CHECK-SAME: %[[Q:.*]]: !tile.ptr<i64>, %[[I:.*]]: index, %[[B:.*]]: i1)
func.func @pointers(%p: tensor<5x!tile.ptr<i1>>, %by: tensor<5xi8>, %m: tensor<5xi1>,
                    %q: !tile.ptr<i64>, %i: index, %b: i1) {
  // CHECK-NEXT: tile.offset %[[P]], %[[BY]] : tensor<5x!tile.ptr<i1>>, tensor<5xi8>
  %0 = tile.offset %p, %by : tensor<5x!tile.ptr<i1>>, tensor<5xi8>
  // CHECK-NEXT: %[[T:.*]] = tile.gather %[[P]] : tensor<5x!tile.ptr<i1>>
  %t = tile.gather %p : tensor<5x!tile.ptr<i1>>
  // CHECK-NEXT: tile.gather %[[P]] mask %[[M]] fallback %[[T]] : tensor<5x!tile.ptr<i1>>
  %1 = tile.gather %p mask %m fallback %t : tensor<5x!tile.ptr<i1>>
  // CHECK-NEXT: tile.scatter %[[T]], %[[P]] mask %[[M]] : tensor<5x!tile.ptr<i1>>
  tile.scatter %t, %p mask %m : tensor<5x!tile.ptr<i1>>

  // CHECK-NEXT: tile.offset %[[Q]], %[[I]] : !tile.ptr<i64>, index
  %2 = tile.offset %q, %i : !tile.ptr<i64>, index
  // CHECK-NEXT: %[[X:.*]] = tile.gather %[[Q]] mask %[[B]] : !tile.ptr<i64>
  %x = tile.gather %q mask %b : !tile.ptr<i64>
  // CHECK-NEXT: tile.scatter %[[X]], %[[Q]] : !tile.ptr<i64>
  tile.scatter %x, %q : !tile.ptr<i64>
  return
}

// CHECK-LABEL: @shapes
// CHECK-SAME: (%[[P:.*]]: !tile.ptr<f32>, %[[I:.*]]: index)
func.func @shapes(%p: !tile.ptr<f32>, %i: index) {
  // CHECK-NEXT: tile.broadcast %[[P]] : !tile.ptr<f32> -> tensor<3x!tile.ptr<f32>>
  %0 = tile.broadcast %p : !tile.ptr<f32> -> tensor<3x!tile.ptr<f32>>
  // CHECK-NEXT: tile.reshape %[[I]] : index -> tensor<1x1xindex>
  %1 = tile.reshape %i : index -> tensor<1x1xindex>
  // CHECK-NEXT: %[[A:.*]] = tile.iota : tensor<128xi8>
  %a = tile.iota : tensor<128xi8>
  // CHECK-NEXT: %[[B:.*]] = tile.reshape %[[A]] : tensor<128xi8> -> tensor<8x1x16xi8>
  %b = tile.reshape %a : tensor<128xi8> -> tensor<8x1x16xi8>
  // CHECK-NEXT: tile.broadcast %[[B]] : tensor<8x1x16xi8> -> tensor<2x8x3x16xi8>
  %2 = tile.broadcast %b : tensor<8x1x16xi8> -> tensor<2x8x3x16xi8>
  // CHECK-NEXT: tile.permute %[[B]] [2, 0, 1] : tensor<8x1x16xi8> -> tensor<16x8x1xi8>
  %3 = tile.permute %b [2, 0, 1] : tensor<8x1x16xi8> -> tensor<16x8x1xi8>
  // CHECK-NEXT: %[[C:.*]] = tile.slice %[[A]][125] : tensor<128xi8> -> tensor<3xi8>
  %c = tile.slice %a[125] : tensor<128xi8> -> tensor<3xi8>
  // CHECK-NEXT: tile.slice %[[B]][%[[I]], 0, 15] steps [2, 1, -5] : tensor<8x1x16xi8> -> tensor<2x1x4xi8>
  %4 = tile.slice %b[%i, 0, 15] steps [2, 1, -5] : tensor<8x1x16xi8> -> tensor<2x1x4xi8>
  // CHECK-NEXT: tile.concat %[[A]], %[[C]] axis 0 : tensor<128xi8>, tensor<3xi8> -> tensor<131xi8>
  %5 = tile.concat %a, %c axis 0 : tensor<128xi8>, tensor<3xi8> -> tensor<131xi8>
  return
}

// CHECK-LABEL: @argmax
// CHECK-SAME: (%[[X:.*]]: tensor<3x5xf32>, %[[AT:.*]]: tensor<3x5xi32>)
func.func @argmax(%x: tensor<3x5xf32>, %at: tensor<3x5xi32>) {
  // CHECK-NEXT: tile.reduce %[[X]], %[[AT]] axis 1 identities [0xFF800000 : f32, 2147483647 : i32]
  // CHECK-SAME: attributes {note} : tensor<3x5xf32>, tensor<3x5xi32> -> tensor<3xf32>, tensor<3xi32> {
  // CHECK-NEXT: ^bb0(%{{.*}}: f32, %{{.*}}: i32, %{{.*}}: f32, %{{.*}}: i32):
  // CHECK: tile.yield %{{.*}}, %{{.*}} : f32, i32
  %0:2 = tile.reduce %x, %at axis 1 identities [0xFF800000 : f32, 2147483647 : i32] attributes {note}
      : tensor<3x5xf32>, tensor<3x5xi32> -> tensor<3xf32>, tensor<3xi32> {
  ^bb0(%a: f32, %i: i32, %b: f32, %j: i32):
    %greater = arith.cmpf ogt, %a, %b : f32
    %tied = arith.cmpf oeq, %a, %b : f32
    %earlier = arith.cmpi slt, %i, %j : i32
    %wins = arith.select %tied, %earlier, %greater : i1
    %value = arith.select %wins, %a, %b : f32
    %place = arith.select %wins, %i, %j : i32
    tile.yield %value, %place : f32, i32
  }
  return
}

// CHECK-LABEL: @dots
// CHECK-SAME: (%[[A:.*]]: tensor<33x77xf16>, %[[B:.*]]: tensor<77x31xf16>, %[[C:.*]]: tensor<33x31xf64>,
// CHECK-SAME: %[[I:.*]]: tensor<1x1xi8>)
func.func @dots(%a: tensor<33x77xf16>, %b: tensor<77x31xf16>, %c: tensor<33x31xf64>, %i: tensor<1x1xi8>) {
  // CHECK-NEXT: tile.dot %[[A]], %[[B]], %[[C]] : tensor<33x77xf16>, tensor<77x31xf16> -> tensor<33x31xf64>
  %0 = tile.dot %a, %b, %c : tensor<33x77xf16>, tensor<77x31xf16> -> tensor<33x31xf64>
  // CHECK-NEXT: tile.dot %[[I]], %[[I]], %[[I]] : tensor<1x1xi8>, tensor<1x1xi8> -> tensor<1x1xi8>
  %1 = tile.dot %i, %i, %i : tensor<1x1xi8>, tensor<1x1xi8> -> tensor<1x1xi8>
  return
}
