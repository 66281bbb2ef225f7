// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @make_view_c1_too_few(%p: !tile.ptr<f32>, %i: index) {
  // expected-error @+1 {{expected 2 extents and 2 strides for '!tile.view<?x?xf32>', got 1 and 1}}
  %0 = tile.make_view %p extents [%i] strides [%i] : !tile.view<?x?xf32>
  return
}

// -----

func.func @make_view_c1_uneven(%p: !tile.ptr<f32>, %i: index) {
  // expected-error @+1 {{got 3 and 1}}
  %0 = tile.make_view %p extents [%i, %i, %i] strides [%i] : !tile.view<?x?xf32>
  return
}

// -----

func.func @make_view_of_other_elements(%p: !tile.ptr<f16>) {
  // expected-error @+1 {{base points to the view's elements}}
  %0 = "tile.make_view"(%p) <{operandSegmentSizes = array<i32: 1, 0, 0>}>
      : (!tile.ptr<f16>) -> !tile.view<f32>
  return
}

// -----

func.func @base_c1(%v: !tile.view<?x?xf32>) {
  // expected-error @+1 {{result points to the view's elements}}
  %0 = "tile.base"(%v) : (!tile.view<?x?xf32>) -> !tile.ptr<f16>
  return
}

// -----

func.func @base_of_number(%x: f32) {
  // expected-error @+1 {{must be view, but got 'f32'}}
  %0 = tile.base %x : f32
  return
}

// -----

func.func @extent_c1(%v: !tile.view<?x?xf32>) {
  // expected-error @+1 {{expected an axis in [0, 2), got 2}}
  %0 = tile.extent %v, 2 : !tile.view<?x?xf32>
  return
}

// -----

func.func @stride_c1(%v: !tile.view<?x?xf32>) {
  // expected-error @+1 {{expected an axis in [0, 2), got -1}}
  %0 = tile.stride %v, -1 : !tile.view<?x?xf32>
  return
}

// -----

func.func @load_c1(%v: !tile.view<?x?xf32>, %i: index) {
  // expected-error @+1 {{expected 2 offsets into '!tile.view<?x?xf32>', got 1}}
  %0 = tile.load %v[%i] : !tile.view<?x?xf32> -> tensor<4x4xf32>
  return
}

// -----

func.func @load_c2(%v: !tile.view<?x?xf32>, %i: index) {
  // expected-error @+1 {{expected a tile of rank 2 to match the view, got 'f32'}}
  %0 = tile.load %v[%i, %i] : !tile.view<?x?xf32> -> f32
  return
}

// -----

func.func @load_c3_result(%v: !tile.view<?x?xf32>, %i: index) {
  // expected-error @+1 {{expected elements of 'f32' to match the view, got 'i32'}}
  %0 = tile.load %v[%i, %i] : !tile.view<?x?xf32> -> tensor<4x4xi32>
  return
}

// -----

func.func @load_c3_padding(%v: !tile.view<f32>, %x: f16) {
  // expected-error @+1 {{padding has the view's element type}}
  %0 = "tile.load"(%v, %x) <{operandSegmentSizes = array<i32: 1, 0, 1>}>
      : (!tile.view<f32>, f16) -> f32
  return
}

// -----

func.func @load_from_number(%x: f32) {
  // expected-error @+1 {{must be view, but got 'f32'}}
  %0 = tile.load %x[] padding %x : f32 -> f32
  return
}

// -----

func.func @store_c1(%t: tensor<4x4xf32>, %v: !tile.view<?x?xf32>) {
  // expected-error @+1 {{expected 2 offsets into '!tile.view<?x?xf32>', got 0}}
  tile.store %t, %v[] : tensor<4x4xf32>, !tile.view<?x?xf32>
  return
}

// -----

func.func @store_c2(%t: tensor<4xf32>, %v: !tile.view<?x?xf32>, %i: index) {
  // expected-error @+1 {{expected a tile of rank 2 to match the view, got 'tensor<4xf32>'}}
  tile.store %t, %v[%i, %i] : tensor<4xf32>, !tile.view<?x?xf32>
  return
}

// -----

func.func @store_c3(%x: i32, %v: !tile.view<i1>) {
  // expected-error @+1 {{expected elements of 'i1' to match the view, got 'i32'}}
  tile.store %x, %v[] : i32, !tile.view<i1>
  return
}

// -----

func.func @offset_c1_scalar(%p: tensor<4x!tile.ptr<f32>>, %i: index) {
  // expected-error @+1 {{expected distances in the shape of 'tensor<4x!tile.ptr<f32>>', got 'index'}}
  %0 = tile.offset %p, %i : tensor<4x!tile.ptr<f32>>, index
  return
}

// -----

func.func @offset_c1_extent(%p: tensor<4x!tile.ptr<f32>>, %i: tensor<5xi32>) {
  // expected-error @+1 {{must have the same shape}}
  %0 = tile.offset %p, %i : tensor<4x!tile.ptr<f32>>, tensor<5xi32>
  return
}

// -----

func.func @offset_c2(%p: !tile.ptr<f32>, %b: i1) {
  // expected-error @+1 {{expected distances of 8 bits or more, got i1}}
  %0 = tile.offset %p, %b : !tile.ptr<f32>, i1
  return
}

// -----

func.func @gather_c1_mask(%p: tensor<4x!tile.ptr<f32>>, %m: i1) {
  // expected-error @+1 {{mask is i1 in the shape of the pointers}}
  %0 = "tile.gather"(%p, %m) <{operandSegmentSizes = array<i32: 1, 1, 0>}>
      : (tensor<4x!tile.ptr<f32>>, i1) -> tensor<4xf32>
  return
}

// -----

func.func @gather_c1_result(%p: tensor<4x!tile.ptr<f32>>) {
  // expected-error @+1 {{result is what the pointers point to}}
  %0 = "tile.gather"(%p) <{operandSegmentSizes = array<i32: 1, 0, 0>}>
      : (tensor<4x!tile.ptr<f32>>) -> tensor<5xf32>
  return
}

// -----

func.func @gather_c2(%p: !tile.ptr<f32>, %m: i1, %x: i32) {
  // expected-error @+1 {{fallback has the result's type}}
  %0 = "tile.gather"(%p, %m, %x) <{operandSegmentSizes = array<i32: 1, 1, 1>}>
      : (!tile.ptr<f32>, i1, i32) -> f32
  return
}

// -----

func.func @gather_c3(%p: !tile.ptr<f32>, %x: f32) {
  // expected-error @+1 {{expected a mask beside the fallback}}
  %0 = tile.gather %p fallback %x : !tile.ptr<f32>
  return
}

// -----

func.func @gather_from_numbers(%t: tensor<4xi64>) {
  // expected-error @+1 {{tile of pointers, but got 'tensor<4xi64>'}}
  %0 = tile.gather %t : tensor<4xi64>
  return
}

// -----

func.func @scatter_c1(%t: tensor<4xf32>, %p: tensor<4x!tile.ptr<f32>>, %m: tensor<5xi1>) {
  // expected-error @+1 {{mask is i1 in the shape of the pointers}}
  "tile.scatter"(%t, %p, %m) : (tensor<4xf32>, tensor<4x!tile.ptr<f32>>, tensor<5xi1>) -> ()
  return
}

// -----

func.func @scatter_c2(%x: i32, %p: !tile.ptr<f32>) {
  // expected-error @+1 {{values are what the pointers point to}}
  "tile.scatter"(%x, %p) : (i32, !tile.ptr<f32>) -> ()
  return
}

// -----

func.func @load_c4(%view: !tile.view<f32>, %x: f32) {
  // expected-error @+1 {{expected no padding beside undefined_padding}}
  %0 = tile.load %view[] padding %x undefined_padding : !tile.view<f32> -> f32
  return
}
