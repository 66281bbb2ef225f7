// y += a * x.
// Grid: ceil(length / 1024).
tile.kernel @saxpy(%a: f32, %x: !tile.view<?xf32>, %y: !tile.view<?xf32>) {
  %c1024 = arith.constant 1024 : index
  %block = tile.block_id 0
  %start = arith.muli %block, %c1024 : index
  %as = tile.broadcast %a : f32 -> tensor<1024xf32>
  %xs = tile.load %x[%start] : !tile.view<?xf32> -> tensor<1024xf32>
  %ys = tile.load %y[%start] : !tile.view<?xf32> -> tensor<1024xf32>
  %sums = math.fma %as, %xs, %ys : tensor<1024xf32>
  tile.store %sums, %y[%start] : tensor<1024xf32>, !tile.view<?xf32>
  tile.return
}
