// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @alloc_c1_zeroed_but_not_kept() {
  // expected-error @below {{expected zeroed memory to be kept}}
  %p = tilecpu.alloc 64 zeroed
  return
}

// -----

func.func @arena_c1_zeroed_past_the_end() {
  // expected-error @below {{expected whole cache lines of its 64 bytes to be zeroed, got 128}}
  %p = tilecpu.arena 64 zeroed 128
  return
}

// -----

func.func @read_c1_too_few_strides(%p: !tile.ptr<i8>) {
  // expected-error @below {{expected 2 strides, got 1}}
  %tile = tilecpu.read %p strides [1] : tensor<2x2xf32>
  return
}

// -----

func.func @write_c1_too_many_strides(%p: !tile.ptr<i8>, %tile: tensor<4xf32>) {
  // expected-error @below {{expected 1 strides, got 2}}
  tilecpu.write %tile, %p strides [4, 1] : tensor<4xf32>
  return
}

// -----

func.func @write_c2_odd_strips(%p: !tile.ptr<i8>, %tile: tensor<4xf32>) {
  // expected-error @below {{expected strips of contiguous elements}}
  tilecpu.write %tile, %p strides [1] strips [3, 8] : tensor<4xf32>
  return
}

// -----

func.func @expect_c1_too_few_offsets(%view: !tile.view<?x?xf32>, %i: index) {
  // expected-error @below {{expected 2 offsets and extents, got 1 and 2}}
  tilecpu.expect %view[%i] shape [1, 64] : !tile.view<?x?xf32>
  return
}

// -----

func.func @accumulate_c1_inner_mismatch(%p: !tile.ptr<i8>, %a: tensor<2x3xf32>) {
  // expected-error @below {{expected matrices that can be multiplied}}
  tilecpu.accumulate %a, %a into %p pitch 3 : tensor<2x3xf32>, tensor<2x3xf32> -> f32
  return
}

// -----

func.func @accumulate_c2_narrow_sum(%p: !tile.ptr<i8>, %a: tensor<2x2xf16>) {
  // expected-error @below {{expected a sum of 32 or 64 bits to suit 'f16', got 'f16'}}
  tilecpu.accumulate %a, %a into %p pitch 2 : tensor<2x2xf16>, tensor<2x2xf16> -> f16
  return
}

// -----

func.func @find_panel_c1_fourth_axis(%p: !tile.ptr<i8>, %i: index) {
  // expected-error @below {{expected axes 0, 1 or 2, got 3}}
  %panel, %found = tilecpu.find_panel [] in %p, %p scope %i per_block %i
      {axes = array<i64: 3>, bytes = 64, capacity = 1}
  return
}

// -----

func.func @multiply_c1_wrong_unit(%p: !tile.ptr<i8>, %i: index) {
  // expected-error @below {{cannot sum products of 'f32' in 'f32' on unit amx}}
  tilecpu.multiply amx %p, %p into %p depth %i
      {rows = 8, columns = 8, lhs_pitch = 16, strip_width = 32, strip_stride = 512, acc_pitch = 16,
       depth_granule = 16} : f32 -> f32
  return
}

// -----

func.func @multiply_c3_no_sizes(%p: !tile.ptr<i8>, %i: index) {
  // expected-error @below {{expected a pitch and positive rows and bytes for each address ahead}}
  tilecpu.multiply fma %p, %p into %p depth %i ahead [%i] pitches [%i]
      {rows = 8, columns = 8, lhs_pitch = 16, strip_width = 32, strip_stride = 512, acc_pitch = 16,
       depth_granule = 16} : f32 -> f32
  return
}

// -----

func.func @multiply_c2_odd_strips(%p: !tile.ptr<i8>, %i: index) {
  // expected-error @below {{expected a strip width that is a power of two, got 24}}
  tilecpu.multiply fma %p, %p into %p depth %i
      {rows = 8, columns = 8, lhs_pitch = 16, strip_width = 24, strip_stride = 512, acc_pitch = 16,
       depth_granule = 16} : f32 -> f32
  return
}

// -----

func.func @multiply_c2_narrow_amx_strips(%p: !tile.ptr<i8>, %i: index) {
  // expected-error @below {{expected strips of 32 and a granule of 16 or a multiple, got 16 and 16}}
  tilecpu.multiply amx %p, %p into %p depth %i
      {rows = 8, columns = 8, lhs_pitch = 16, strip_width = 16, strip_stride = 512, acc_pitch = 16,
       depth_granule = 16} : bf16 -> f32
  return
}

// -----

func.func @pair_dot_c1_lane_mismatch(%pairs: vector<8xi32>, %acc: vector<4xf32>) {
  // expected-error @below {{expected as many lanes in 'vector<8xi32>' as in 'vector<4xf32>'}}
  %sum = tilecpu.pair_dot %pairs, %pairs, %acc : vector<8xi32> -> vector<4xf32>
  return
}

// -----

func.func @write_each_c1_too_few_offsets(%t: tensor<4xf32>, %p: !tile.ptr<i8>) {
  // expected-error @below {{an offset for each, got 2 and 1}}
  tilecpu.write_each %t, %t to %p offsets [0] strides [1] : tensor<4xf32>, tensor<4xf32>
  return
}

// -----

func.func @write_each_c2_two_types(%t: tensor<4xf32>, %u: tensor<5xf32>, %p: !tile.ptr<i8>) {
  // expected-error @below {{expected tiles of one type}}
  tilecpu.write_each %t, %u to %p offsets [0, 4] strides [1] : tensor<4xf32>, tensor<5xf32>
  return
}
