// relu(a * b + bias) for bf16 matrices, summed in f32. This makes a kernel of it:
//   tile-opt linear_relu.mlir --convert-linalg-to-tile
func.func @linear_relu(%a: tensor<?x?xbf16>, %b: tensor<?x?xbf16>, %bias: tensor<?xf32>)
    -> tensor<?x?xbf16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %a, %c0 : tensor<?x?xbf16>
  %n = tensor.dim %b, %c1 : tensor<?x?xbf16>
  %wide = tensor.empty(%m, %n) : tensor<?x?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%wide : tensor<?x?xf32>) -> tensor<?x?xf32>
  %product = linalg.matmul ins(%a, %b : tensor<?x?xbf16>, tensor<?x?xbf16>)
      outs(%zeros : tensor<?x?xf32>) -> tensor<?x?xf32>
  %narrow = tensor.empty(%m, %n) : tensor<?x?xbf16>
  %result = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : tensor<?x?xf32>, tensor<?xf32>) outs(%narrow : tensor<?x?xbf16>) {
  ^bb0(%sum: f32, %offset: f32, %unused: bf16):
    %biased = arith.addf %sum, %offset : f32
    %relu = arith.maximumf %biased, %zero : f32
    %rounded = arith.truncf %relu : f32 to bf16
    linalg.yield %rounded : bf16
  } -> tensor<?x?xbf16>
  return %result : tensor<?x?xbf16>
}
