// Each fold that an operation's description lists, and its nearest miss.

// RUN: tile-opt %s --canonicalize="test-convergence" | FileCheck %s

// CHECK-LABEL: @assume
// CHECK-SAME: (%[[N:.*]]: i8)
// CHECK-DAG: %[[C8:.*]] = arith.constant 8 : i8
// CHECK-DAG: %[[ONLY:.*]] = arith.constant -3 : i8
// CHECK: %[[UNFIT:.*]] = tile.assume %[[N]] min 300 max 300
// CHECK: %[[KEPT:.*]] = tile.assume %[[N]] multiple_of 2
// CHECK: return %[[N]], %[[C8]], %[[ONLY]], %[[UNFIT]], %[[KEPT]]
func.func @assume(%n: i8) -> (i8, i8, i8, i8, i8) {
  %c8 = arith.constant 8 : i8
  %nothing = tile.assume %n multiple_of 1 : i8
  %constant = tile.assume %c8 multiple_of 4 : i8
  %only = tile.assume %n min -3 max -3 : i8
  %unfit = tile.assume %n min 300 max 300 : i8
  %kept = tile.assume %n multiple_of 2 : i8
  return %nothing, %constant, %only, %unfit, %kept : i8, i8, i8, i8, i8
}

// CHECK-LABEL: @assume_one_address
// CHECK: tile.assume
func.func @assume_one_address(%p: !tile.ptr<f32>) -> !tile.ptr<f32> {
  %0 = tile.assume %p min 64 max 64 : !tile.ptr<f32>
  return %0 : !tile.ptr<f32>
}

// CHECK-LABEL: @parts_of_a_view
// CHECK-SAME: (%[[P:.*]]: !tile.ptr<f32>, %[[M:.*]]: index, %{{.*}}: index, %{{.*}}: index, %[[T:.*]]: index)
// CHECK: %[[C3:.*]] = arith.constant 3 : index
// CHECK: return %[[P]], %[[M]], %[[C3]], %[[T]]
func.func @parts_of_a_view(%p: !tile.ptr<f32>, %m: index, %n: index, %s: index, %t: index)
    -> (!tile.ptr<f32>, index, index, index) {
  %v = tile.make_view %p extents [%m, %n] strides [%s, %t] : !tile.view<?x3xf32>
  %base = tile.base %v : !tile.view<?x3xf32>
  %given = tile.extent %v, 0 : !tile.view<?x3xf32>
  %fixed = tile.extent %v, 1 : !tile.view<?x3xf32>
  %stride = tile.stride %v, 1 : !tile.view<?x3xf32>
  return %base, %given, %fixed, %stride : !tile.ptr<f32>, index, index, index
}

// CHECK-LABEL: @view_of_parts
// CHECK-SAME: (%[[V:[^:]*]]:
// CHECK-COUNT-3: tile.make_view
// CHECK-NEXT: return %[[V]],
func.func @view_of_parts(%v: !tile.view<?x?xf32>, %other: !tile.view<?x?xf32>)
    -> (!tile.view<?x?xf32>, !tile.view<?x?xf32>, !tile.view<?x?xf32>, !tile.view<?x3xf32>) {
  %p = tile.base %v : !tile.view<?x?xf32>
  %m = tile.extent %v, 0 : !tile.view<?x?xf32>
  %n = tile.extent %v, 1 : !tile.view<?x?xf32>
  %s = tile.stride %v, 0 : !tile.view<?x?xf32>
  %t = tile.stride %v, 1 : !tile.view<?x?xf32>
  %k = tile.extent %other, 1 : !tile.view<?x?xf32>
  %same = tile.make_view %p extents [%m, %n] strides [%s, %t] : !tile.view<?x?xf32>
  %swapped = tile.make_view %p extents [%m, %n] strides [%t, %s] : !tile.view<?x?xf32>
  %mixed = tile.make_view %p extents [%m, %k] strides [%s, %t] : !tile.view<?x?xf32>
  %fixed = tile.make_view %p extents [%m, %n] strides [%s, %t] : !tile.view<?x3xf32>
  return %same, %swapped, %mixed, %fixed
      : !tile.view<?x?xf32>, !tile.view<?x?xf32>, !tile.view<?x?xf32>, !tile.view<?x3xf32>
}

// CHECK-LABEL: @padding
// CHECK: %[[MINUS:.*]] = arith.constant -0.0
// CHECK-NEXT: tile.load %{{.*}}] : !tile.view<?xi8>
// CHECK-NEXT: tile.load %{{.*}}] : !tile.view<?xf32>
// CHECK-NEXT: tile.load %{{.*}}] padding %[[MINUS]]
func.func @padding(%bytes: !tile.view<?xi8>, %v: !tile.view<?xf32>, %i: index)
    -> (tensor<4xi8>, tensor<4xf32>, tensor<4xf32>) {
  %c0 = arith.constant 0 : i8
  %plus = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  %0 = tile.load %bytes[%i] padding %c0 : !tile.view<?xi8> -> tensor<4xi8>
  %1 = tile.load %v[%i] padding %plus : !tile.view<?xf32> -> tensor<4xf32>
  %2 = tile.load %v[%i] padding %minus : !tile.view<?xf32> -> tensor<4xf32>
  return %0, %1, %2 : tensor<4xi8>, tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @accesses_that_miss
// CHECK-SAME: %[[PAD:[^:]*]]: f32)
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[PADDED:.*]] = tile.broadcast %[[PAD]]
// CHECK-NEXT: return %[[ZERO]], %[[PADDED]]
func.func @accesses_that_miss(%v: !tile.view<7xf32>, %empty: !tile.view<?x0xf32>,
                              %t: tensor<2x2xf32>, %i: index, %pad: f32) -> (tensor<4xf32>, tensor<4xf32>) {
  %before = arith.constant -4 : index
  %after = arith.constant 7 : index
  %0 = tile.load %v[%before] : !tile.view<7xf32> -> tensor<4xf32>
  %1 = tile.load %v[%after] padding %pad : !tile.view<7xf32> -> tensor<4xf32>
  tile.store %1, %v[%after] : tensor<4xf32>, !tile.view<7xf32>
  tile.store %t, %empty[%i, %i] : tensor<2x2xf32>, !tile.view<?x0xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @accesses_that_may_touch
// CHECK: tile.load
// CHECK-COUNT-2: tile.store
func.func @accesses_that_may_touch(%v: !tile.view<7xf32>, %open: !tile.view<?xf32>) {
  %first = arith.constant -3 : index
  %last = arith.constant 6 : index
  %0 = tile.load %v[%first] : !tile.view<7xf32> -> tensor<4xf32>
  tile.store %0, %v[%last] : tensor<4xf32>, !tile.view<7xf32>
  tile.store %0, %open[%last] : tensor<4xf32>, !tile.view<?xf32>
  return
}

!pointers = tensor<2x!tile.ptr<f32>>

// CHECK-LABEL: @offset
// CHECK-SAME: (%[[P:[^:]*]]:
// CHECK: %[[MOVED:.*]] = tile.offset
// CHECK-NEXT: return %[[P]], %[[MOVED]]
func.func @offset(%p: !pointers) -> (!pointers, !pointers) {
  %none = arith.constant dense<0> : tensor<2xi32>
  %some = arith.constant dense<[0, 1]> : tensor<2xi32>
  %0 = tile.offset %p, %none : !pointers, tensor<2xi32>
  %1 = tile.offset %p, %some : !pointers, tensor<2xi32>
  return %0, %1 : !pointers, !pointers
}

// CHECK-LABEL: @masks
// CHECK-SAME: (%[[P:[^:]*]]: {{[^%]*}}%[[ELSE:[^:]*]]:
// CHECK-DAG: %[[ZERO:.*]] = arith.constant dense<0.000000e+00>
// CHECK-DAG: %[[SOME:.*]] = arith.constant dense<[true, false]>
// CHECK-NEXT: %[[ALL:.*]] = tile.gather %[[P]] :
// CHECK-NEXT: %[[PART:.*]] = tile.gather %[[P]] mask %[[SOME]] fallback %[[ELSE]] :
// CHECK-NEXT: tile.scatter %[[ALL]], %[[P]] :
// CHECK-NEXT: tile.scatter %[[PART]], %[[P]] mask %[[SOME]] :
// CHECK-NEXT: return %[[ELSE]], %[[ZERO]]
func.func @masks(%p: !pointers, %else: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %all = arith.constant dense<true> : tensor<2xi1>
  %some = arith.constant dense<[true, false]> : tensor<2xi1>
  %none = arith.constant dense<false> : tensor<2xi1>
  %0 = tile.gather %p mask %all fallback %else : !pointers
  %1 = tile.gather %p mask %some fallback %else : !pointers
  %2 = tile.gather %p mask %none fallback %else : !pointers
  %3 = tile.gather %p mask %none : !pointers
  tile.scatter %0, %p mask %all : !pointers
  tile.scatter %1, %p mask %some : !pointers
  tile.scatter %2, %p mask %none : !pointers
  return %2, %3 : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @iota
// CHECK-NEXT: arith.constant dense<0> : tensor<1xindex>
// CHECK-NEXT: tile.iota : tensor<2xindex>
func.func @iota() -> (tensor<1xindex>, tensor<2xindex>) {
  %0 = tile.iota : tensor<1xindex>
  %1 = tile.iota : tensor<2xindex>
  return %0, %1 : tensor<1xindex>, tensor<2xindex>
}

// CHECK-LABEL: @nothing_moves
// CHECK-SAME: (%[[T:[^:]*]]:
// CHECK-NEXT: return %[[T]]
func.func @nothing_moves(%t: tensor<3x3xf32>, %i: index) -> tensor<3x3xf32> {
  %0 = tile.broadcast %t : tensor<3x3xf32> -> tensor<3x3xf32>
  %1 = tile.reshape %0 : tensor<3x3xf32> -> tensor<3x3xf32>
  %2 = tile.permute %1 [0, 1] : tensor<3x3xf32> -> tensor<3x3xf32>
  %3 = tile.slice %2[%i, 0] : tensor<3x3xf32> -> tensor<3x3xf32>
  %4 = tile.concat %3 axis 1 : tensor<3x3xf32> -> tensor<3x3xf32>
  return %4 : tensor<3x3xf32>
}

// CHECK-LABEL: @same_type_but_moved
// CHECK-NEXT: tile.permute
// CHECK-NEXT: tile.slice
func.func @same_type_but_moved(%t: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %0 = tile.permute %t [1, 0] : tensor<3x3xf32> -> tensor<3x3xf32>
  %1 = tile.slice %0[0, 2] steps [1, -1] : tensor<3x3xf32> -> tensor<3x3xf32>
  return %1 : tensor<3x3xf32>
}

// CHECK-LABEL: @only_the_encoding_changes
// CHECK-NEXT: tile.reshape
// CHECK-NEXT: tile.permute
// CHECK-NEXT: tile.slice
// CHECK-NEXT: tile.concat
func.func @only_the_encoding_changes(%t: tensor<3xf32>) -> tensor<3xf32> {
  %0 = tile.reshape %t : tensor<3xf32> -> tensor<3xf32, "a">
  %1 = tile.permute %0 [0] : tensor<3xf32, "a"> -> tensor<3xf32, "b">
  %2 = tile.slice %1[0] : tensor<3xf32, "b"> -> tensor<3xf32, "c">
  %3 = tile.concat %2 axis 0 : tensor<3xf32, "c"> -> tensor<3xf32>
  return %3 : tensor<3xf32>
}

// CHECK-LABEL: @two_in_a_row
// CHECK-SAME: (%[[X:[^:]*]]:
// CHECK-NEXT: %[[A:.*]] = tile.broadcast %[[X]] : f32 -> tensor<4x6xf32>
// CHECK-NEXT: %[[B:.*]] = tile.reshape %[[A]] : tensor<4x6xf32> -> tensor<2x3x4xf32>
// CHECK-NEXT: %[[C:.*]] = tile.permute %[[B]] [1, 2, 0] : tensor<2x3x4xf32> -> tensor<3x4x2xf32>
// CHECK-NEXT: return %[[C]]
func.func @two_in_a_row(%x: f32) -> tensor<3x4x2xf32> {
  %0 = tile.broadcast %x : f32 -> tensor<6xf32>
  %1 = tile.broadcast %0 : tensor<6xf32> -> tensor<4x6xf32>
  %2 = tile.reshape %1 : tensor<4x6xf32> -> tensor<24xf32>
  %3 = tile.reshape %2 : tensor<24xf32> -> tensor<2x3x4xf32>
  %4 = tile.permute %3 [1, 0, 2] : tensor<2x3x4xf32> -> tensor<3x2x4xf32>
  %5 = tile.permute %4 [0, 2, 1] : tensor<3x2x4xf32> -> tensor<3x4x2xf32>
  return %5 : tensor<3x4x2xf32>
}

// CHECK-LABEL: @uniform_constants
// CHECK-NEXT: %[[X:.*]] = arith.constant 2.500000e+00 : bf16
// CHECK-NEXT: return %[[X]]
func.func @uniform_constants(%i: index) -> bf16 {
  %x = arith.constant 2.5 : bf16
  %0 = tile.broadcast %x : bf16 -> tensor<2x3xbf16>
  %1 = tile.permute %0 [1, 0] : tensor<2x3xbf16> -> tensor<3x2xbf16>
  %2 = tile.reshape %1 : tensor<3x2xbf16> -> tensor<1x6xbf16>
  %3 = tile.slice %2[0, %i] : tensor<1x6xbf16> -> tensor<1x3xbf16>
  %4 = tile.concat %3, %0 axis 0 : tensor<1x3xbf16>, tensor<2x3xbf16> -> tensor<3x3xbf16>
  %5 = tile.slice %4[%i, %i] : tensor<3x3xbf16> -> tensor<1x1xbf16>
  %6 = tile.reshape %5 : tensor<1x1xbf16> -> bf16
  return %6 : bf16
}

// CHECK-LABEL: @constants_that_differ
// CHECK: tile.concat
// CHECK: tile.slice
func.func @constants_that_differ() -> (tensor<4xf32>, tensor<1xf32>) {
  %plus = arith.constant dense<0.0> : tensor<2xf32>
  %minus = arith.constant dense<-0.0> : tensor<2xf32>
  %both = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = tile.concat %plus, %minus axis 0 : tensor<2xf32>, tensor<2xf32> -> tensor<4xf32>
  %1 = tile.slice %both[1] : tensor<2xf32> -> tensor<1xf32>
  return %0, %1 : tensor<4xf32>, tensor<1xf32>
}

// Constant offsets are clamped, as run-time ones are.
// CHECK-LABEL: @slice_offsets
// CHECK-SAME: %[[I:[^:]*]]: index)
// CHECK-NEXT: tile.slice %{{.*}}[5, 4, 0, %[[I]], 0] steps
func.func @slice_offsets(%t: tensor<8x8x8x8x8xf32>, %i: index) -> tensor<3x3x3x3x8xf32> {
  %high = arith.constant 100 : index
  %one = arith.constant 1 : index
  %least = arith.constant -9223372036854775808 : index
  %0 = tile.slice %t[%high, %one, %least, %i, %i] steps [1, -2, 1, 1, 1]
      : tensor<8x8x8x8x8xf32> -> tensor<3x3x3x3x8xf32>
  return %0 : tensor<3x3x3x3x8xf32>
}

// CHECK-LABEL: @reduce
// CHECK-NEXT: tile.reshape %{{.*}} : tensor<4x1xf32> -> tensor<4xf32>
// CHECK-NEXT: tile.reduce
func.func @reduce(%t: tensor<4x1xf32>) -> f32 {
  %0 = tile.reduce %t axis 1 identities [0.0 : f32] : tensor<4x1xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    tile.yield %sum : f32
  }
  %1 = tile.reduce %0 axis 0 identities [0.0 : f32] : tensor<4xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    tile.yield %sum : f32
  }
  return %1 : f32
}

// CHECK-LABEL: @integer_dot
// CHECK-SAME: %[[ACC:[^:]*]]: tensor<2x2xi32>)
// CHECK-NEXT: return %[[ACC]]
func.func @integer_dot(%t: tensor<2x2xi8>, %acc: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %zero = arith.constant dense<0> : tensor<2x2xi8>
  %0 = tile.dot %t, %zero, %acc : tensor<2x2xi8>, tensor<2x2xi8> -> tensor<2x2xi32>
  %1 = tile.dot %zero, %t, %0 : tensor<2x2xi8>, tensor<2x2xi8> -> tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}

// Zero times infinity is NaN.
// CHECK-LABEL: @float_dot
// CHECK: tile.dot
func.func @float_dot(%t: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %zero = arith.constant dense<0.0> : tensor<2x2xf32>
  %0 = tile.dot %t, %zero, %t : tensor<2x2xf32>, tensor<2x2xf32> -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}
