// Counts the leaves of a binary tree, with a task for each node. A continuation then doubles the
// count, once all the tasks are complete.

tile.kernel @count_twice(%count: !tile.view<?xi32>, %depth: i32) {
  %c1 = arith.constant 1 : index
  %first = tile.base %count : !tile.view<?xi32>
  tile.spawn @node[%c1, %c1, %c1](%first, %depth) : (!tile.ptr<i32>, i32)
  tile.spawn after @double[%c1, %c1, %c1](%first) : (!tile.ptr<i32>)
  tile.return
}

tile.kernel private @node(%count: !tile.ptr<i32>, %depth: i32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  %is_leaf = arith.cmpi slt, %depth, %one : i32
  scf.if %is_leaf {
    %before = tile.atomic add %count, %one relaxed device : !tile.ptr<i32>
  } else {
    %less = arith.subi %depth, %one : i32
    tile.spawn @node[%c2, %c1, %c1](%count, %less) : (!tile.ptr<i32>, i32)
  }
  tile.return
}

tile.kernel private @double(%count: !tile.ptr<i32>) {
  %leaves = tile.gather %count : !tile.ptr<i32>
  %twice = arith.addi %leaves, %leaves : i32
  tile.scatter %twice, %count : !tile.ptr<i32>
  tile.return
}
