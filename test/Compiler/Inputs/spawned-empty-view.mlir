tile.kernel @root(%x: !tile.view<?xi32>, %n: index) {
  %c1 = arith.constant 1 : index
  %p = tile.base %x : !tile.view<?xi32>
  %v = tile.make_view %p extents [%n] strides [%c1] : !tile.view<?xi32>
  tile.spawn @fill[%c1, %c1, %c1](%v) : (!tile.view<?xi32>)
  tile.return
}
tile.kernel private @fill(%v: !tile.view<?xi32>) {
  %c0 = arith.constant 0 : index
  %t = arith.constant dense<7> : tensor<64xi32>
  tile.store %t, %v[%c0] : tensor<64xi32>, !tile.view<?xi32>
  tile.return
}
