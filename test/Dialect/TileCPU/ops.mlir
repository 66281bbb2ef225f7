// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --canonicalize | FileCheck %s --check-prefix=FOLD

// CHECK-LABEL: @buffers
func.func @buffers(%view: !tile.view<?xf32>, %i: index) {
  // CHECK: tilecpu.alloc 64 kept zeroed
  %state = tilecpu.alloc 64 kept zeroed
  // CHECK: tilecpu.arena 4096 zeroed 64
  %arena = tilecpu.arena 4096 zeroed 64
  // CHECK: tilecpu.table dense<[1, 2]> : tensor<2xi32>
  %table = tilecpu.table dense<[1, 2]> : tensor<2xi32>
  // CHECK: tilecpu.read %{{.*}} strides [1, 4] : tensor<4x8xf32>
  %tile = tilecpu.read %arena strides [1, 4] : tensor<4x8xf32>
  // CHECK: tilecpu.write %{{.*}} strides [4, 1] strips [4, 16] : tensor<4x8xf32>
  tilecpu.write %tile, %arena strides [4, 1] strips [4, 16] : tensor<4x8xf32>
  // CHECK: tilecpu.expect %{{.*}}[%{{.*}}] shape [512] : !tile.view<?xf32>
  tilecpu.expect %view[%i] shape [512] : !tile.view<?xf32>
  return
}

// CHECK-LABEL: @dots
func.func @dots(%a: tensor<8x4xi8>, %b: tensor<4x9xi8>, %p: !tile.ptr<i8>, %i: index,
                %pairs: vector<8xi32>) {
  // CHECK: tilecpu.accumulate {{.*}} pitch 16 padded : tensor<8x4xi8>, tensor<4x9xi8> -> i32
  tilecpu.accumulate %a, %b into %p pitch 16 padded : tensor<8x4xi8>, tensor<4x9xi8> -> i32
  // CHECK: tilecpu.find_panel [%{{.*}}, %{{.*}}] in {{.*}} {axes = array<i64: 1>, bytes = 64 : i64, capacity = 2 : i64}
  %panel, %found = tilecpu.find_panel [%i, %i] in %p, %p scope %i per_block %i
      {axes = array<i64: 1>, bytes = 64, capacity = 2}
  // CHECK: tilecpu.multiply amx {{.*}} into fresh {{.*}} ahead[%{{.*}}] pitches[%{{.*}}] {{.*}} : i8 -> i32
  tilecpu.multiply amx %p, %panel into fresh %p depth %i ahead [%i] pitches [%i]
      {rows = 8, columns = 9, lhs_pitch = 16, strip_width = 32, strip_stride = 512,
       acc_pitch = 16, depth_granule = 16,
       ahead_rows = array<i64: 2>, ahead_bytes = array<i64: 64>} : i8 -> i32
  // CHECK: tilecpu.stream_tile %{{.*}} pitch 128 : !amx.tile<16x64xi8>
  %tile = tilecpu.stream_tile %p pitch 128 : !amx.tile<16x64xi8>
  // CHECK: tilecpu.pair_dot {{.*}} : vector<8xi32> -> vector<8xi32>
  %sum = tilecpu.pair_dot %pairs, %pairs, %pairs : vector<8xi32> -> vector<8xi32>
  // CHECK: tilecpu.quad_dot {{.*}} : vector<8xi32>
  %more = tilecpu.quad_dot %pairs, %pairs, %sum : vector<8xi32>
  // CHECK: tilecpu.stream_lanes {{.*}} : vector<8xi32>, <i8>
  tilecpu.stream_lanes %more, %p[%i] : vector<8xi32>, <i8>
  // CHECK: tilecpu.drain
  tilecpu.drain
  return
}

// CHECK-LABEL: @lanes
func.func @lanes(%p: !tile.ptr<f16>, %i: index, %at: vector<4xindex>, %mask: vector<4xi1>) {
  // CHECK: tilecpu.load_lanes %{{.*}}[%{{.*}}] : <f16> -> vector<4xf16>
  %plain = tilecpu.load_lanes %p[%i] : <f16> -> vector<4xf16>
  // CHECK: tilecpu.load_lanes {{.*}} mask %{{.*}}, %{{.*}} : <f16> -> vector<4xf16>
  %masked = tilecpu.load_lanes %p[%i] mask %mask, %plain : <f16> -> vector<4xf16>
  // CHECK: tilecpu.store_lanes {{.*}} mask %{{.*}} : vector<4xf16>, <f16>
  tilecpu.store_lanes %masked, %p[%i] mask %mask : vector<4xf16>, <f16>
  // CHECK: tilecpu.gather_lanes {{.*}} : vector<4xf16>
  %gathered = tilecpu.gather_lanes %at mask %mask, %plain : vector<4xf16>
  // CHECK: tilecpu.scatter_lanes {{.*}} : vector<4xf16>
  tilecpu.scatter_lanes %gathered, %at mask %mask : vector<4xf16>
  // CHECK: tilecpu.prefetch %{{.*}}[%{{.*}}] : <f16>
  tilecpu.prefetch %p[%i] : <f16>
  return
}

// FOLD-LABEL: @cast_and_back
// FOLD-NEXT: return %arg0
func.func @cast_and_back(%p: !tile.ptr<f32>) -> !tile.ptr<f32> {
  %address = tilecpu.cast %p : !tile.ptr<f32> to index
  %back = tilecpu.cast %address : index to !tile.ptr<f32>
  return %back : !tile.ptr<f32>
}
