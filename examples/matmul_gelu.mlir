// c = gelu(a * transpose(b) + bias) for bf16 matrices (M x K and N x K), summed in f32.
// Grid: ceil(M / 128), ceil(N / 256).
tile.kernel @matmul_gelu(%a: !tile.view<?x?xbf16>, %b: !tile.view<?x?xbf16>,
                         %bias: !tile.view<?xbf16>, %c: !tile.view<?x?xbf16>) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %c256 = arith.constant 256 : index
  %i = tile.block_id 0
  %j = tile.block_id 1
  %row = arith.muli %i, %c128 : index
  %column = arith.muli %j, %c256 : index
  %depth = tile.extent %a, 1 : !tile.view<?x?xbf16>
  %zero = arith.constant dense<0.0> : tensor<128x256xf32>
  %product = scf.for %k = %c0 to %depth step %c64 iter_args(%acc = %zero) -> tensor<128x256xf32> {
    %lhs = tile.load %a[%row, %k] : !tile.view<?x?xbf16> -> tensor<128x64xbf16>
    %rows = tile.load %b[%column, %k] : !tile.view<?x?xbf16> -> tensor<256x64xbf16>
    %rhs = tile.permute %rows [1, 0] : tensor<256x64xbf16> -> tensor<64x256xbf16>
    %sum = tile.dot %lhs, %rhs, %acc : tensor<128x64xbf16>, tensor<64x256xbf16> -> tensor<128x256xf32>
    scf.yield %sum : tensor<128x256xf32>
  }
  %narrow_bias = tile.load %bias[%column] : !tile.view<?xbf16> -> tensor<256xbf16>
  %bias_row = arith.extf %narrow_bias : tensor<256xbf16> to tensor<256xf32>
  %bias_rows = tile.broadcast %bias_row : tensor<256xf32> -> tensor<128x256xf32>
  %biased = arith.addf %product, %bias_rows : tensor<128x256xf32>
  %activated = func.call @gelu(%biased) : (tensor<128x256xf32>) -> tensor<128x256xf32>
  %result = arith.truncf %activated : tensor<128x256xf32> to tensor<128x256xbf16>
  tile.store %result, %c[%row, %column] : tensor<128x256xbf16>, !tile.view<?x?xbf16>
  tile.return
}

// x / 2 * (1 + erf(x / sqrt(2)))
func.func private @gelu(%x: tensor<128x256xf32>) -> tensor<128x256xf32> {
  %half = arith.constant dense<0.5> : tensor<128x256xf32>
  %root_half = arith.constant dense<0.707106781> : tensor<128x256xf32>
  %scaled = arith.mulf %x, %root_half : tensor<128x256xf32>
  %erf = math.erf %scaled : tensor<128x256xf32>
  %half_x = arith.mulf %x, %half : tensor<128x256xf32>
  %gelu = math.fma %half_x, %erf, %half_x : tensor<128x256xf32>
  return %gelu : tensor<128x256xf32>
}
