//===- SuperstepOps.td - Supersteps ------------------------*- tablegen -*-===//

#ifndef TILE_DIALECT_NEST_IR_SUPERSTEPOPS_TD
#define TILE_DIALECT_NEST_IR_SUPERSTEPOPS_TD

include "tile/Dialect/Nest/IR/ProgramOps.td"

def Nest_ScatterOp : Nest_Op<"scatter",
    [TypesMatchWith<"the parts are like the source", "source", "result",
       "::mlir::tile::nest::getPartsType($_self)">]> {
  let summary = "Cuts an array into a part for each child";
  let description = [{
    The parts follow one another, and may be empty. Their rows are in proportion to
    `weights`, so weights that add up to the rows are the parts' sizes. It is an
    error unless there is one for each child, none is negative, and they are not
    all 0 while there are rows.

    With no weights, the first `nest.pardo` to take the parts chooses the cuts: as
    those of other parts with as many rows that it takes; or else as the site first cut
    so many rows; or else so that the cost model has the children finish together.

    - C1: the result holds views of the source's rank and element type.

    ```mlir
    nest.program @unevenly(%x: !tile.view<?xf32>) {
      %weights = arith.constant dense<[1, 3]> : tensor<2xi32>
      %parts = nest.scatter %x : !tile.view<?xf32> weights %weights : tensor<2xi32>
      nest.yield
    }
    ```
  }];
  let arguments = (ins Nest_Rows:$source, Optional<Nest_List>:$weights);
  let results = (outs Nest_PartsType:$result);
  let assemblyFormat = [{
    $source `:` qualified(type($source))
    (`weights` $weights^ `:` type($weights))? attr-dict
  }];
}

def Nest_PardoOp : Nest_Op<"pardo", [SingleBlock]> {
  let summary = "Runs its body on every child, and waits for them all";
  let description = [{
    The body's arguments are the child's own parts. Each child gets a copy of any
    other array that the body uses. If a child fails, so does the `nest.pardo`.

    - C1: the body has an argument for each operand, of its view's type.
    - C2: the body ends in a `nest.yield`, and each result holds views like the one
      that it yields.
    - C3: the body uses no parts, and no pointer, from outside it.

    ```mlir
    nest.program @round_trip(%x: !tile.view<?xf32>) {
      %parts = nest.scatter %x : !tile.view<?xf32>
      %same = nest.pardo (%parts : !nest.parts<!tile.view<?xf32>>)
          -> !nest.parts<!tile.view<?xf32>> {
      ^bb0(%mine: !tile.view<?xf32>):
        nest.yield %mine : !tile.view<?xf32>
      }
      nest.yield
    }
    ```
  }];
  let arguments = (ins Variadic<Nest_PartsType>:$parts);
  let results = (outs Variadic<Nest_PartsType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (` ` `(` $parts^ `:` type($parts) `)`)? (`->` type($results)^)? $region attr-dict
  }];
  let hasRegionVerifier = 1;
}

def Nest_GatherOp : Nest_Op<"gather",
    [TypesMatchWith<"the result is like a part", "parts", "result",
       "::llvm::cast<::mlir::tile::nest::PartsType>($_self).getView()">]> {
  let summary = "Joins the children's parts";
  let description = [{
    The result is a new array, or else `target` once that has been filled. It is an
    error if the parts' rows differ in shape, or if they do not fill `target`.

    - C1: `target` has the parts' rank and element type.

    ```mlir
    nest.program @assign(%x: !tile.view<?xf32>, %y: !tile.view<?xf32>) {
      %parts = nest.scatter %x : !tile.view<?xf32>
      %filled = nest.gather %parts : !nest.parts<!tile.view<?xf32>> into %y : !tile.view<?xf32>
      nest.yield
    }
    ```
  }];
  let arguments = (ins Nest_PartsType:$parts, Optional<Nest_Rows>:$target);
  let results = (outs Tile_ViewType:$result);
  let assemblyFormat = [{
    $parts `:` qualified(type($parts))
    (`into` $target^ `:` qualified(type($target)))? attr-dict
  }];
  let hasVerifier = 1;
}

class Nest_PeerOp<string mnemonic, list<Trait> traits = []>
    : Nest_Op<mnemonic, traits # [TypesMatchWith<"the result is like the source",
        "source", "result", "::mlir::tile::nest::getOpenType($_self)">]>;

def Nest_ExchangeOp : Nest_PeerOp<"exchange", [TypesMatchWith<"it counts in i64",
    "source", "received", "::mlir::tile::nest::getCountsType($_self.getContext())">]> {
  let summary = "Sends rows to each peer, and receives rows from each";
  let description = [{
    The first `counts[0]` rows of `source` go to peer 0, the next `counts[1]` to peer
    1, and so on. `result` has the rows that came, in the order of their senders, and
    `received` how many each sent. It is an error unless there is a count for each
    peer, and they add up to the rows.

    Every peer must come to an exchange of rows of the same type and shape. If one
    comes to anything else first, fails or ends, they all fail.

    - C1: `counts` holds integers.

    ```mlir
    nest.program @deal(%x: !tile.view<?xf32>, %counts: !tile.view<?xi32>) attributes {peers} {
      %rows, %received = nest.exchange %x by %counts : !tile.view<?xf32>, !tile.view<?xi32>
      nest.yield
    }
    ```
  }];
  let arguments = (ins Nest_Rows:$source, Nest_List:$counts);
  let results = (outs Tile_ViewType:$result, Tile_ViewType:$received);
  let assemblyFormat = [{
    $source `by` $counts attr-dict `:` qualified(type($source)) `,` type($counts)
  }];
  let hasVerifier = 1;
}

def Nest_Aggregation : I32EnumAttr<"Aggregation", "way to combine arrays", [
  I32EnumAttrCase<"Concat", 0, "concat">,
  I32EnumAttrCase<"Sum", 1, "sum">,
  I32EnumAttrCase<"Min", 2, "min">,
  I32EnumAttrCase<"Max", 3, "max">,
  I32EnumAttrCase<"UMin", 4, "umin">,
  I32EnumAttrCase<"UMax", 5, "umax">]> {
  let cppNamespace = "::mlir::tile::nest";
}

def Nest_AggregateOp : Nest_PeerOp<"aggregate"> {
  let summary = "Combines an array from each peer, and gives all of them the result";
  let description = [{
    `concat` joins the arrays, which may differ in their rows. The others work
    elementwise on arrays of one shape, in the order of the peers, so every peer gets
    the same bits. `min` and `max` skip NaN. The peers must agree as for
    `nest.exchange`.

    - C1: `umin` and `umax` take integers. Only `concat` takes `i1` or a storage float.

    ```mlir
    nest.program @add_up(%x: !tile.view<?xf32>) attributes {peers} {
      %total = nest.aggregate sum %x : !tile.view<?xf32>
      nest.yield
    }
    ```
  }];
  let arguments = (ins Nest_Aggregation:$kind, Nest_Rows:$source);
  let results = (outs Tile_ViewType:$result);
  let assemblyFormat = "$kind $source attr-dict `:` qualified(type($source))";
  let hasVerifier = 1;
}

#endif // TILE_DIALECT_NEST_IR_SUPERSTEPOPS_TD
