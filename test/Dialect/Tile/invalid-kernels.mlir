// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{expected argument 1 to be a number, pointer or view, got 'tensor<4xf32>'}}
tile.kernel @kernel_c1_tile(%n: i32, %t: tensor<4xf32>) {
  tile.return
}

// -----

// expected-error @+1 {{expected no results, got 1}}
tile.kernel @kernel_c2_result() -> f32 {
  tile.return
}

// -----

// expected-error @+1 {{expected the body to end in 'tile.return'}}
tile.kernel @kernel_c3_unfinished() {
  %0 = tile.block_id 0
}

// -----

// expected-error @+1 {{failed to verify constraint: region with 1 blocks}}
tile.kernel @kernel_c3_declaration()

// -----

// expected-error @+1 {{failed to verify constraint: region with 1 blocks}}
tile.kernel @kernel_c3_two_blocks() {
  tile.return
^next:
  tile.return
}

// -----

// expected-error @+1 {{argument 0: expected facts only on a view or pointer, got 'f32'}}
tile.kernel @kernel_c4_scalar(%x: f32 {tile.facts = #tile.facts<align = 4>}) {
  tile.return
}

// -----

// expected-error @+1 {{argument 0: expected only align and noalias on a pointer}}
tile.kernel @kernel_c4_pointer(%p: !tile.ptr<f32> {tile.facts = #tile.facts<unit_stride = 0>}) {
  tile.return
}

// -----

// expected-error @+1 {{expected unit_stride to be an axis of '!tile.view<?xf32>', got 1}}
tile.kernel @kernel_c4_axis(%v: !tile.view<?xf32> {tile.facts = #tile.facts<unit_stride = 1>}) {
  tile.return
}

// -----

// expected-error @+1 {{expected unit_stride to be an axis of '!tile.view<?xf32>', got -1}}
tile.kernel @kernel_c4_negative_axis(%v: !tile.view<?xf32> {tile.facts = #tile.facts<unit_stride = -1>}) {
  tile.return
}

// -----

// expected-error @+1 {{argument 0: expected #tile.facts, got 16}}
tile.kernel @kernel_c4_kind(%p: !tile.ptr<f32> {tile.facts = 16}) {
  tile.return
}

// -----

// expected-error @+1 {{is not a kernel, so it cannot state facts}}
func.func private @kernel_c4_helper(!tile.ptr<f32> {tile.facts = #tile.facts<align = 4>})

// -----

func.func @nested_kernel() {
  // expected-error @+1 {{expects parent op 'builtin.module'}}
  tile.kernel @inner() {
    tile.return
  }
  return
}

// -----

func.func @return_c1_helper() {
  // expected-error @+1 {{expects parent op 'tile.kernel'}}
  tile.return
}

// -----

tile.kernel @return_c1_early() {
  // expected-error @+1 {{must be the last operation in the parent block}}
  tile.return
  tile.return
}

// -----

func.func @block_id_c1() {
  // expected-error @+1 {{whose maximum value is 2}}
  %0 = tile.block_id 3
  return
}

// -----

func.func @num_blocks_c1() {
  // expected-error @+1 {{whose minimum value is 0}}
  %0 = tile.num_blocks -1
  return
}

// -----

func.func @assume_c1_odd(%i: index) {
  // expected-error @+1 {{expected multiple_of to be a power of two, got 12}}
  %0 = tile.assume %i multiple_of 12 : index
  return
}

// -----

func.func @assume_c1_zero(%i: index) {
  // expected-error @+1 {{expected multiple_of to be a power of two, got 0}}
  %0 = tile.assume %i multiple_of 0 : index
  return
}

// -----

func.func @assume_c1_sign_bit(%i: index) {
  // expected-error @+1 {{expected multiple_of to be a power of two, got -9223372036854775808}}
  %0 = tile.assume %i multiple_of -9223372036854775808 : index
  return
}

// -----

func.func @assume_c2(%i: index) {
  // expected-error @+1 {{expected min to be at most max, got 1 and -1}}
  %0 = tile.assume %i min 1 max -1 : index
  return
}

// -----

func.func @assume_float(%x: f32) {
  // expected-error @+1 {{must be integer or pointer, but got 'f32'}}
  %0 = tile.assume %x min 0 : f32
  return
}

// -----

// expected-error @+1 {{failed to verify that it is inside a function}}
%itself = tile.reshape %itself : f32 -> f32
