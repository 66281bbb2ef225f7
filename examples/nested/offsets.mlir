// Adds to each row the position of the child that it goes to.
//
// tile-run offsets.mlir --target=cpu zeros:8 --print x

tile.kernel private @add(%x: !tile.view<?xi32>, %amount: i32) {
  %row = tile.block_id 0
  %old = tile.load %x[%row] : !tile.view<?xi32> -> tensor<1xi32>
  %more = tile.broadcast %amount : i32 -> tensor<1xi32>
  %new = arith.addi %old, %more : tensor<1xi32>
  tile.store %new, %x[%row] : tensor<1xi32>, !tile.view<?xi32>
  tile.return
}

nest.program @offsets(%x: !tile.view<?xi32>) {
  %one = arith.constant 1 : index
  %parts = nest.scatter %x : !tile.view<?xi32>
  nest.pardo (%parts : !nest.parts<!tile.view<?xi32>>) {
  ^bb0(%mine: !tile.view<?xi32>):
    %rows = tile.extent %mine, 0 : !tile.view<?xi32>
    %position = nest.site position
    %amount = arith.index_cast %position : index to i32
    nest.launch @add[%rows, %one, %one](%mine, %amount) : (!tile.view<?xi32>, i32)
    nest.yield
  }
  %filled = nest.gather %parts : !nest.parts<!tile.view<?xi32>> into %x : !tile.view<?xi32>
  nest.yield
}
