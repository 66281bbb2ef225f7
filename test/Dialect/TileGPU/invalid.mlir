// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{expected 32 lanes, got 16}}
#bad = #tilegpu.layout<lanes = [16: d0 * 1], warps = []>

// -----

// expected-error @+1 {{expected 1 to 32 warps, got 64}}
#bad = #tilegpu.layout<lanes = [32: d0 * 1], warps = [8: copy, 8: d0 * 32]>

// -----

// expected-error @+1 {{expected the next stride along d0 to be a multiple of 32, got 16}}
#bad = #tilegpu.layout<lanes = [32: d0 * 1], warps = [2: d0 * 16]>

// -----

// expected-error @+1 {{expected a stride from 1 to}}
#bad = #tilegpu.layout<lanes = [32: d0 * 0], warps = []>

// -----

// expected-error @+1 {{expected 'copy' or an axis such as 'd0', got 'row'}}
#bad = #tilegpu.layout<lanes = [32: row * 1], warps = []>

// -----

// expected-error @+1 {{expected a layout over 1 axes, got one that names d1}}
!bad = tensor<32xf32, #tilegpu.layout<lanes = [32: d1 * 1], warps = []>>

// -----

// expected-error @+1 {{expected a buffer of rank 2, got rank 1}}
!bad = !tilegpu.buffer<8xf32>

// -----

// expected-error @+1 {{expected extents from 1 to}}
!bad = !tilegpu.buffer<8x0xf32>

// -----

// expected-error @+1 {{expected a buffer of numbers}}
!bad = !tilegpu.buffer<8x8x!tile.ptr<f32>>

// -----

// expected-error @+1 {{expected a ring of buffers}}
!bad = !tilegpu.ring<tensor<8x8xf32>>

// -----

func.func @write_c1(%t: tensor<8x4xf32>, %b: !tilegpu.buffer<8x8xf32>) {
  // expected-error @+1 {{expected rows of}}
  tilegpu.write %t, %b : tensor<8x4xf32>, !tilegpu.buffer<8x8xf32>
  return
}

// -----

func.func @read_c1(%b: !tilegpu.buffer<8x8xf32>) {
  // expected-error @+1 {{expected the shape and elements of}}
  %0 = tilegpu.read %b : !tilegpu.buffer<8x8xf32> -> tensor<4x8xf32>
  return
}

// -----

func.func @fma_c1_depth(%a: !tilegpu.buffer<8x4xf32>, %c: tensor<8x4xf32>) {
  // expected-error @+1 {{expected a depth of 4 in rhs to match lhs, got 8}}
  %0 = tilegpu.fma %a, %a, %c : !tilegpu.buffer<8x4xf32>, !tilegpu.buffer<8x4xf32> -> tensor<8x4xf32>
  return
}

// -----

func.func @fma_c1_accumulator(%a: !tilegpu.buffer<8x4xf32>, %c: tensor<8x4xf32>) {
  // expected-error @+1 {{expected an accumulator of 8x8}}
  %0 = tilegpu.fma %a, %a transposed, %c : !tilegpu.buffer<8x4xf32>, !tilegpu.buffer<8x4xf32> -> tensor<8x4xf32>
  return
}

// -----

func.func @fma_c2(%a: !tilegpu.buffer<8x8xf32>, %c: tensor<8x8xf16>) {
  // expected-error @+1 {{or a wider type of its kind}}
  %0 = tilegpu.fma %a, %a, %c : !tilegpu.buffer<8x8xf32>, !tilegpu.buffer<8x8xf32> -> tensor<8x8xf16>
  return
}

// -----

func.func @wgmma_c2(%a: !tilegpu.buffer<64x64xf32>, %c: tensor<64x64xf32>) {
  // expected-error @+1 {{expected f16 or bf16 summed in f32, or i8 in i32}}
  %0 = tilegpu.wgmma %a, %a, %c : !tilegpu.buffer<64x64xf32>, !tilegpu.buffer<64x64xf32> -> tensor<64x64xf32>
  return
}

// -----

func.func @wgmma_c3(%a: !tilegpu.buffer<32x32xf16>, %c: tensor<32x32xf32>) {
  // expected-error @+1 {{expected M, N and K to be multiples of 64, 8 and 16}}
  %0 = tilegpu.wgmma %a, %a, %c : !tilegpu.buffer<32x32xf16>, !tilegpu.buffer<32x32xf16> -> tensor<32x32xf32>
  return
}

// -----

func.func @wgmma_c4(%a: !tilegpu.buffer<64x64xi8>, %c: tensor<64x64xi32>) {
  // expected-error @+1 {{expected only rhs to be transposed}}
  %0 = tilegpu.wgmma %a, %a, %c : !tilegpu.buffer<64x64xi8>, !tilegpu.buffer<64x64xi8> -> tensor<64x64xi32>
  return
}

// -----

func.func @wgmma_wait_c1(%c: tensor<64x8xf16>) {
  // expected-error @+1 {{expected an accumulator of f32 or i32}}
  %0 = tilegpu.wgmma_wait %c pending 0 : tensor<64x8xf16>
  return
}

// -----

func.func @ring_fill_c1(%r: !tilegpu.ring<!tilegpu.buffer<8x8xf16>>, %v: !tile.view<?x?xf32>, %i: index) {
  // expected-error @+1 {{expected a view of 'f16'}}
  tilegpu.ring_fill %r : !tilegpu.ring<!tilegpu.buffer<8x8xf16>> from %v[%i, %i] axes [0, 1] : !tile.view<?x?xf32>
  return
}

// -----

func.func @ring_fill_c2(%r: !tilegpu.ring<!tilegpu.buffer<8x8xf16>>, %v: !tile.view<?x?xf16>, %i: index) {
  // expected-error @+1 {{expected two different axes}}
  tilegpu.ring_fill %r : !tilegpu.ring<!tilegpu.buffer<8x8xf16>> from %v[%i, %i] axes [1, 1] : !tile.view<?x?xf16>
  return
}

// -----

func.func @async_store_c1(%t: tensor<8xf16>, %v: !tile.view<?x?xf16>, %i: index) {
  // expected-error @+1 {{expected a tile of rank 2}}
  tilegpu.async_store %t, %v[%i, %i] axes [0, 1] : tensor<8xf16>, !tile.view<?x?xf16>
  return
}

// -----

func.func @async_store_c2(%t: tensor<8x8xf16>, %v: !tile.view<?x?xf16>, %i: index) {
  // expected-error @+1 {{expected 2 offsets, got 1}}
  tilegpu.async_store %t, %v[%i] axes [0, 1] : tensor<8x8xf16>, !tile.view<?x?xf16>
  return
}

// -----

tile.kernel @role_c1() {
  // expected-error @+1 {{expected only roles and the return to follow}}
  tilegpu.role warps 1 {}
  tilegpu.barrier
  tile.return
}

// -----

tile.kernel @role_c2() {
  tilegpu.role warps 20 {}
  // expected-error @+1 {{expected at most 15 roles and 32 warps, got 2 and 40}}
  tilegpu.role warps 20 {}
  tile.return
}

// -----

tile.kernel @role_c3_part_of_a_warpgroup() {
  tilegpu.role warps 4 registers 200 {}
  // expected-error @+1 {{expected whole warpgroups and a multiple of 8 registers}}
  tilegpu.role warps 1 registers 40 {}
  tile.return
}

// -----

tile.kernel @role_c3_too_many_registers() {
  tilegpu.role warps 8 registers 240 {}
  // expected-error @+1 {{expected the roles to keep at most 64512 registers, got 66560}}
  tilegpu.role warps 4 registers 40 {}
  tile.return
}

// -----

tile.kernel @role_c4_from_outside() {
  %t = tile.iota : tensor<8xi32>
  tilegpu.role warps 1 {
    // expected-error @+1 {{uses a tile or buffer from outside its role}}
    %0 = arith.addi %t, %t : tensor<8xi32>
  }
  tile.return
}

// -----

tile.kernel @role_c4_single() {
  tilegpu.role warps 1 single {
    // expected-error @+1 {{makes a tile in a role of a single thread}}
    %t = tile.iota : tensor<8xi32>
  }
  tile.return
}

// -----

tile.kernel @grid_loop_c1() {
  // expected-error @+1 {{expected one argument of type index}}
  tilegpu.grid_loop {
  ^bb0(%point: i32):
  }
  tile.return
}

// -----

tile.kernel @ring_c1() {
  %ring = tilegpu.ring : !tilegpu.ring<!tilegpu.buffer<8x8xf16>>
  %true = arith.constant true
  // expected-error @+1 {{cannot take a ring}}
  %0 = arith.select %true, %ring, %ring : !tilegpu.ring<!tilegpu.buffer<8x8xf16>>
  tile.return
}

// -----

tile.kernel @ring_c2() {
  // expected-error @+1 {{expected one team to fill it, and one to wait for and release it}}
  %ring = tilegpu.ring : !tilegpu.ring<!tilegpu.buffer<8x8xf16>>
  tilegpu.role warps 1 {
    %0 = tilegpu.ring_wait %ring : !tilegpu.ring<!tilegpu.buffer<8x8xf16>>
  }
  tilegpu.role warps 1 {
    tilegpu.ring_release %ring : !tilegpu.ring<!tilegpu.buffer<8x8xf16>>
  }
  tile.return
}

// -----

func.func @mma_c3_depth(%a: !tilegpu.buffer<16x12xf16>, %b: !tilegpu.buffer<12x8xf16>, %acc: tensor<16x8xf32>) {
  // expected-error @+1 {{expected K to be a multiple of 8, got 12}}
  %sum = tilegpu.mma %a, %b, %acc : !tilegpu.buffer<16x12xf16>, !tilegpu.buffer<12x8xf16> -> tensor<16x8xf32>
  return
}

// -----

func.func @mma_c1_shape(%a: !tilegpu.buffer<16x16xf16>, %acc: tensor<16x8xf32>) {
  // expected-error @+1 {{expected an accumulator of 16x16}}
  %sum = tilegpu.mma %a, %a, %acc : !tilegpu.buffer<16x16xf16>, !tilegpu.buffer<16x16xf16> -> tensor<16x8xf32>
  return
}

// -----

func.func @mma_c2_types(%a: !tilegpu.buffer<16x16xf32>, %acc: tensor<16x16xf32>) {
  // expected-error @+1 {{expected f16 or bf16 summed in f32, or i8 in i32, got f32 in f32}}
  %sum = tilegpu.mma %a, %a, %acc : !tilegpu.buffer<16x16xf32>, !tilegpu.buffer<16x16xf32> -> tensor<16x16xf32>
  return
}

// -----

func.func @mma_c4_integers(%a: !tilegpu.buffer<16x16xi8>, %acc: tensor<16x16xi32>) {
  // expected-error @+1 {{expected only rhs to be transposed, for 'i8'}}
  %sum = tilegpu.mma %a, %a, %acc : !tilegpu.buffer<16x16xi8>, !tilegpu.buffer<16x16xi8> -> tensor<16x16xi32>
  return
}

// -----

func.func @mma_c5(%a: tensor<16x16xf16>, %b: !tilegpu.buffer<16x16xf16>, %acc: tensor<16x16xf32>) {
  // expected-error @+1 {{and not transposed}}
  %sum = tilegpu.mma %a transposed, %b, %acc : tensor<16x16xf16>, !tilegpu.buffer<16x16xf16> -> tensor<16x16xf32>
  return
}

// -----

func.func @wgmma_c2_format(%a: !tilegpu.buffer<64x64xf16>, %acc: tensor<64x64xf32>) {
  // expected-error @+1 {{as e4m3}}
  %sum = tilegpu.wgmma %a, %a, %acc as e4m3 : !tilegpu.buffer<64x64xf16>, !tilegpu.buffer<64x64xf16> -> tensor<64x64xf32>
  return
}

// -----

func.func @wgmma_c6(%a: !tilegpu.buffer<64x64xi8>, %acc: tensor<64x64xi32>) {
  // expected-error @+1 {{expected parts to be summed in f32}}
  %sum = tilegpu.wgmma %a, %a transposed, %acc in_parts : !tilegpu.buffer<64x64xi8>, !tilegpu.buffer<64x64xi8> -> tensor<64x64xi32>
  return
}

// -----

func.func @write_c2(%t: tensor<8x8xf16>, %b: !tilegpu.buffer<8x8xf16>) {
  // expected-error @+1 {{expected a tile of f32 to round}}
  tilegpu.write %t, %b rounded : tensor<8x8xf16>, !tilegpu.buffer<8x8xf16>
  return
}

// -----

tile.kernel @ring_c3() {
  // expected-error @+1 {{cannot be paired and use cp_async}}
  %ring = tilegpu.ring cp_async paired : !tilegpu.ring<!tilegpu.buffer<64x64xf16>>
  tile.return
}

// -----

tile.kernel @ring_fill_c3_alone(%v: !tile.view<?x?xf16>, %i: index, %same: i1) {
  %ring = tilegpu.ring : !tilegpu.ring<!tilegpu.buffer<64x64xf16>>
  // expected-error @+1 {{expected a paired ring for shared copies}}
  tilegpu.ring_fill %ring : !tilegpu.ring<!tilegpu.buffer<64x64xf16>> from %v[%i, %i] axes [0, 1] : !tile.view<?x?xf16> shared %same
  tile.return
}

// -----

tile.kernel @ring_fill_c3_flags(%v: !tile.view<?x?xf16>, %i: index, %same: i1) {
  %ring = tilegpu.ring paired : !tilegpu.ring<!tilegpu.buffer<64x64xf16>>
  // expected-error @+1 {{expected 1 shared flags, got 2}}
  tilegpu.ring_fill %ring : !tilegpu.ring<!tilegpu.buffer<64x64xf16>> from %v[%i, %i] axes [0, 1] : !tile.view<?x?xf16> shared %same, %same
  tile.return
}

// -----

tile.kernel @ring_fill_c3_rounded(%v: !tile.view<?x?xf16>, %i: index, %same: i1) {
  %ring = tilegpu.ring cp_async : !tilegpu.ring<!tilegpu.buffer<64x64xf16>>
  // expected-error @+1 {{cannot round with cp_async}}
  tilegpu.ring_fill %ring : !tilegpu.ring<!tilegpu.buffer<64x64xf16>> from %v[%i, %i] axes [0, 1] : !tile.view<?x?xf16> rounded
  tile.return
}

// -----

// expected-error @+1 {{expected "tilegpu.standalone" to be a unit attribute of a kernel}}
tile.kernel @standalone() attributes {tilegpu.standalone = 1} {
  tile.return
}

// -----

func.func @slices_c1_two_types(%t: tensor<8xf32>) {
  // expected-error @+1 {{expected results of one type, with rank 1}}
  %a, %b = tilegpu.slices %t [0, 4] : tensor<8xf32> -> tensor<4xf32>, tensor<3xf32>
  return
}

// -----

func.func @slices_c2_too_few_offsets(%t: tensor<8xf32>) {
  // expected-error @+1 {{expected 2 offsets, got 1}}
  %a, %b = tilegpu.slices %t [0] : tensor<8xf32> -> tensor<4xf32>, tensor<4xf32>
  return
}

// -----

func.func @slices_c3_outside(%t: tensor<8xf32>) {
  // expected-error @+1 {{expected result 1 to lie inside the source}}
  %a, %b = tilegpu.slices %t [0, 5] : tensor<8xf32> -> tensor<4xf32>, tensor<4xf32>
  return
}
