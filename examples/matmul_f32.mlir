// c = a * b for f32 matrices (M x K and K x N).
// Grid: ceil(M / 128), ceil(N / 128).
tile.kernel @matmul_f32(%a: !tile.view<?x?xf32>, %b: !tile.view<?x?xf32>, %c: !tile.view<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c128 = arith.constant 128 : index
  %i = tile.block_id 0
  %j = tile.block_id 1
  %row = arith.muli %i, %c128 : index
  %column = arith.muli %j, %c128 : index
  %depth = tile.extent %a, 1 : !tile.view<?x?xf32>
  %zero = arith.constant dense<0.0> : tensor<128x128xf32>
  %product = scf.for %k = %c0 to %depth step %c32 iter_args(%acc = %zero) -> tensor<128x128xf32> {
    %lhs = tile.load %a[%row, %k] : !tile.view<?x?xf32> -> tensor<128x32xf32>
    %rhs = tile.load %b[%k, %column] : !tile.view<?x?xf32> -> tensor<32x128xf32>
    %sum = tile.dot %lhs, %rhs, %acc : tensor<128x32xf32>, tensor<32x128xf32> -> tensor<128x128xf32>
    scf.yield %sum : tensor<128x128xf32>
  }
  tile.store %product, %c[%row, %column] : tensor<128x128xf32>, !tile.view<?x?xf32>
  tile.return
}
