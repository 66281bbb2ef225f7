// RUN: tile-opt %s --split-input-file --convert-linalg-to-tile --verify-diagnostics

func.func @convolution(%x: tensor<9xf32>, %w: tensor<3xf32>, %y: tensor<7xf32>) -> tensor<7xf32> {
  // expected-error @+1 {{expected operand 0 to be indexed by different loops}}
  %z = linalg.conv_1d ins(%x, %w : tensor<9xf32>, tensor<3xf32>) outs(%y : tensor<7xf32>) -> tensor<7xf32>
  return %z : tensor<7xf32>
}

// -----

// expected-error @+1 {{expected a number or a ranked tensor of them, got 'memref<4xf32>'}}
func.func @buffers(%x: memref<4xf32>) {
  linalg.negf ins(%x : memref<4xf32>) outs(%x : memref<4xf32>)
  return
}

// -----

func.func @unstructured(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{'linalg.softmax' op cannot become part of a tile kernel}}
  %y = linalg.softmax dimension(0) ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @differences(%x: tensor<4xf32>, %y: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{expected a reduction to one result, by one sum}}
  %z = linalg.reduce { arith.subf } ins(%x : tensor<4xf32>) outs(%y : tensor<f32>) dimensions = [0]
  return %z : tensor<f32>
}

// -----

func.func @positions(%x: tensor<4xi32>) -> tensor<4xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%x : tensor<4xi32>) {
  ^bb0(%old: i32):
    // expected-error @+1 {{'linalg.index' op cannot be applied to tiles}}
    %i = linalg.index 0 : index
    %new = arith.index_cast %i : index to i32
    linalg.yield %new : i32
  } -> tensor<4xi32>
  return %y : tensor<4xi32>
}

// -----

func.func @table() -> tensor<2xf32> {
  // expected-error @+1 {{expected a uniform tensor}}
  %x = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %y = linalg.negf ins(%x : tensor<2xf32>) outs(%x : tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// expected-error @+1 {{expected one result, which is a tensor}}
func.func @two(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %y = linalg.negf ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %x, %y : tensor<4xf32>, tensor<4xf32>
}

// -----

// expected-error @+1 {{is called, so it cannot become a kernel}}
func.func @callee(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = linalg.negf ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
func.func @caller(%x: tensor<4xf32>) {
  %y = call @callee(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @nothing(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{expected a reduction to one result}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["reduction"]}
      ins(%x : tensor<4xf32>) {
  ^bb0(%value: f32):
    linalg.yield
  }
  return %x : tensor<4xf32>
}

// -----

module {
  module {
    func.func @nested(%x: tensor<4xf32>) -> tensor<4xf32> {
      // expected-error @+1 {{expected to be in a func.func of the outermost module}}
      %y = linalg.negf ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
      return %y : tensor<4xf32>
    }
  }
}

// -----

!bytes = tensor<4xf8E5M2>
func.func @storage(%x: !bytes) -> !bytes {
  %y = linalg.map ins(%x : !bytes) outs(%x : !bytes) (%value: f8E5M2, %old: f8E5M2) {
    // expected-error @+1 {{has no arithmetic on tf32 or 8-bit floats}}
    %twice = arith.addf %value, %value : f8E5M2
    linalg.yield %twice : f8E5M2
  }
  return %y : !bytes
}
