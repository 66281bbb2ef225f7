// c = a * b for bf16 matrices (M x K and K x N), summed in f32.
// Grid: ceil(M / 128), ceil(N / 256).
tile.kernel @matmul(%a: !tile.view<?x?xbf16>, %b: !tile.view<?x?xbf16>, %c: !tile.view<?x?xbf16>) {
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
    %rhs = tile.load %b[%k, %column] : !tile.view<?x?xbf16> -> tensor<64x256xbf16>
    %sum = tile.dot %lhs, %rhs, %acc : tensor<128x64xbf16>, tensor<64x256xbf16> -> tensor<128x256xf32>
    scf.yield %sum : tensor<128x256xf32>
  }
  %result = arith.truncf %product : tensor<128x256xf32> to tensor<128x256xbf16>
  tile.store %result, %c[%row, %column] : tensor<128x256xbf16>, !tile.view<?x?xbf16>
  tile.return
}
