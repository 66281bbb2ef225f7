// Each block takes the value that the one after it has written.
tile.kernel @rotate(%x: !tile.view<?xi32>) {
  %c1 = arith.constant 1 : index
  %id = tile.block_id 0
  %blocks = tile.num_blocks 0
  %own = arith.index_cast %id : index to i32
  %tile = tile.broadcast %own : i32 -> tensor<1xi32>
  tile.store %tile, %x[%id] : tensor<1xi32>, !tile.view<?xi32>
  tile.grid_barrier
  %after = arith.addi %id, %c1 : index
  %next = arith.remui %after, %blocks : index
  %seen = tile.load %x[%next] : !tile.view<?xi32> -> tensor<1xi32>
  tile.grid_barrier
  tile.store %seen, %x[%id] : tensor<1xi32>, !tile.view<?xi32>
  tile.return
}
