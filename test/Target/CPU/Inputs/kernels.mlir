tile.kernel @scale(%x: !tile.view<?xf32>, %factor: f32, %y: !tile.view<?xf32>) {
  %i = tile.block_id 0
  %element = tile.load %x[%i] : !tile.view<?xf32> -> tensor<1xf32>
  %factors = tile.broadcast %factor : f32 -> tensor<1xf32>
  %scaled = arith.mulf %element, %factors : tensor<1xf32>
  tile.store %scaled, %y[%i] : tensor<1xf32>, !tile.view<?xf32>
  tile.return
}

// Early blocks take the longest, so that threads help one another.
tile.kernel @visit(%counts: !tile.view<?x?x?xi32>) {
  %c1 = arith.constant 1 : index
  %end = arith.constant 37 : index
  %one = arith.constant dense<1> : tensor<1x1x1xi32>
  %i = tile.block_id 0
  %j = tile.block_id 1
  %k = tile.block_id 2
  scf.for %trip = %i to %end step %c1 {
    %old = tile.load %counts[%i, %j, %k] : !tile.view<?x?x?xi32> -> tensor<1x1x1xi32>
    %new = arith.addi %old, %one : tensor<1x1x1xi32>
    tile.store %new, %counts[%i, %j, %k] : tensor<1x1x1xi32>, !tile.view<?x?x?xi32>
  }
  tile.return
}
