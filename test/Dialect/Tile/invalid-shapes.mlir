// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @iota_c1() {
  // expected-error @+1 {{expected a tile of rank 1, got 'tensor<2x2xi32>'}}
  %0 = tile.iota : tensor<2x2xi32>
  return
}

// -----

func.func @iota_c2() {
  // expected-error @+1 {{expected the last value to fit in 'i8', got 128}}
  %0 = tile.iota : tensor<129xi8>
  return
}

// -----

func.func @broadcast_c1(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected a source of rank at most 1, got 2}}
  %0 = tile.broadcast %t : tensor<4x6xf32> -> tensor<6xf32>
  return
}

// -----

func.func @broadcast_c2(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected extent 1 or 12 on axis 1 of the source, got 6}}
  %0 = tile.broadcast %t : tensor<4x6xf32> -> tensor<3x4x12xf32>
  return
}

// -----

func.func @broadcast_c3(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{all of {source, result} have same element type}}
  %0 = tile.broadcast %t : tensor<4x6xf32> -> tensor<4x6xf16>
  return
}

// -----

func.func @reshape_c1(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected 24 elements in the result to match the source, got 25}}
  %0 = tile.reshape %t : tensor<4x6xf32> -> tensor<25xf32>
  return
}

// -----

func.func @reshape_c2(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{all of {source, result} have same element type}}
  %0 = tile.reshape %t : tensor<4x6xf32> -> tensor<24xi32>
  return
}

// -----

func.func @permute_c1_repeated(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected each of 2 axes once, got [1, 1]}}
  %0 = tile.permute %t [1, 1] : tensor<4x6xf32> -> tensor<4x6xf32>
  return
}

// -----

func.func @permute_c1_short(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected each of 2 axes once, got [0]}}
  %0 = tile.permute %t [0] : tensor<4x6xf32> -> tensor<4x6xf32>
  return
}

// -----

func.func @permute_c1_negative(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected each of 2 axes once, got [0, -1]}}
  %0 = tile.permute %t [0, -1] : tensor<4x6xf32> -> tensor<4x6xf32>
  return
}

// -----

func.func @permute_c2(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected a result of shape [6, 4], got [4, 6]}}
  %0 = tile.permute %t [1, 0] : tensor<4x6xf32> -> tensor<4x6xf32>
  return
}

// -----

func.func @permute_c3(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{all of {source, result} have same element type}}
  %0 = tile.permute %t [1, 0] : tensor<4x6xf32> -> tensor<6x4xf16>
  return
}

// -----

func.func @slice_c1_rank(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected a result of rank 2, got 'tensor<6xf32>'}}
  %0 = tile.slice %t[0, 0] : tensor<4x6xf32> -> tensor<6xf32>
  return
}

// -----

func.func @slice_c1_offsets(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected 2 offsets, got 1}}
  %0 = tile.slice %t[0] : tensor<4x6xf32> -> tensor<4x6xf32>
  return
}

// -----

func.func @slice_c1_steps(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected 2 steps, got 1}}
  %0 = tile.slice %t[0, 0] steps [1] : tensor<4x6xf32> -> tensor<4x6xf32>
  return
}

// -----

func.func @slice_c1_reserved_offset(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected a run-time offset for each of 1 that are -2^63, got 0}}
  %0 = tile.slice %t[0, -9223372036854775808] : tensor<4x6xf32> -> tensor<4x6xf32>
  return
}

// -----

func.func @slice_c2(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected a step other than 0 on axis 1}}
  %0 = tile.slice %t[0, 0] steps [1, 0] : tensor<4x6xf32> -> tensor<4x6xf32>
  return
}

// -----

func.func @slice_c3_long(%t: tensor<4x6xf32>, %i: index) {
  // expected-error @+1 {{expected 3 elements at step 2 to fit on axis 0, whose extent is 4}}
  %0 = tile.slice %t[%i, 0] steps [2, 1] : tensor<4x6xf32> -> tensor<3x6xf32>
  return
}

// -----

func.func @slice_c3_late(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected an offset in [0, 2] on axis 0, got 3}}
  %0 = tile.slice %t[3, 0] : tensor<4x6xf32> -> tensor<2x6xf32>
  return
}

// -----

func.func @slice_c3_backwards(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected an offset in [4, 5] on axis 1, got 3}}
  %0 = tile.slice %t[0, 3] steps [1, -2] : tensor<4x6xf32> -> tensor<4x3xf32>
  return
}

// -----

func.func @slice_c3_reach_wraps_to_0(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected 3 elements at step -9223372036854775808 to fit}}
  %0 = tile.slice %t[0, 0] steps [-9223372036854775808, 1] : tensor<4x6xf32> -> tensor<3x6xf32>
  return
}

// -----

func.func @slice_c4(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{all of {source, result} have same element type}}
  %0 = tile.slice %t[0, 0] : tensor<4x6xf32> -> tensor<4x6xf16>
  return
}

// -----

func.func @concat_c1_no_parts() {
  // expected-error @+1 {{expected 1 or more operands, but found 0}}
  %0 = "tile.concat"() <{axis = 0}> : () -> tensor<4xf32>
  return
}

// -----

func.func @concat_c1_axis(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected an axis in [0, 2), got 2}}
  %0 = tile.concat %t axis 2 : tensor<4x6xf32> -> tensor<4x6xf32>
  return
}

// -----

func.func @concat_c2_rank(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected each part to match 'tensor<4x6x1xf32>' off axis 2, got 'tensor<4x6xf32>'}}
  %0 = tile.concat %t axis 2 : tensor<4x6xf32> -> tensor<4x6x1xf32>
  return
}

// -----

func.func @concat_c2_extent(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected each part to match 'tensor<4x7xf32>' off axis 0}}
  %0 = tile.concat %t axis 0 : tensor<4x6xf32> -> tensor<4x7xf32>
  return
}

// -----

func.func @concat_c3(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{expected extent 8 on axis 0 of the result, got 9}}
  %0 = tile.concat %t, %t axis 0 : tensor<4x6xf32>, tensor<4x6xf32> -> tensor<9x6xf32>
  return
}

// -----

func.func @concat_c3_sum_wraps(%t: tensor<9223372036854775807xi8>, %u: tensor<3xi8>) {
  // expected-error @+1 {{on axis 0 of the result, got 1}}
  %0 = tile.concat %t, %t, %u axis 0
      : tensor<9223372036854775807xi8>, tensor<9223372036854775807xi8>, tensor<3xi8> -> tensor<1xi8>
  return
}

// -----

func.func @concat_c4(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{requires the same element type for all operands and results}}
  %0 = tile.concat %t axis 0 : tensor<4x6xf32> -> tensor<4x6xf16>
  return
}

// -----

func.func @take_c1(%t: tensor<2x2xf32>, %at: tensor<4xi32>) {
  // expected-error @+1 {{expected a source of rank 1}}
  %0 = tile.take %t[%at] : tensor<2x2xf32>, tensor<4xi32> -> tensor<4xf32>
  return
}

// -----

func.func @take_c2(%t: tensor<4xf32>, %at: tensor<3xi32>) {
  // expected-error @+1 {{have same shape}}
  %0 = tile.take %t[%at] : tensor<4xf32>, tensor<3xi32> -> tensor<4xf32>
  return
}

// -----

func.func @take_c3(%t: tensor<4xf32>, %at: tensor<4xi32>) {
  // expected-error @+1 {{have same element type}}
  %0 = tile.take %t[%at] : tensor<4xf32>, tensor<4xi32> -> tensor<4xf16>
  return
}

// -----

func.func @take_c4(%t: tensor<4xf32>, %at: tensor<4xi1>) {
  // expected-error @+1 {{expected positions of 8 bits or more}}
  %0 = tile.take %t[%at] : tensor<4xf32>, tensor<4xi1> -> tensor<4xf32>
  return
}
