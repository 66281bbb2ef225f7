//===- SpawnOps.td - Kernels that launch kernels -----------*- tablegen -*-===//

#ifndef TILE_SPAWN_OPS_TD
#define TILE_SPAWN_OPS_TD

include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tile/Dialect/Tile/IR/TileBase.td"

def Tile_SpawnOp : Tile_Op<"spawn",
    [MemoryEffects<[MemRead, MemWrite]>,
     DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Launches a kernel from a block";
  let description = [{
    Each time that a block comes here, `kernel` is launched once on a grid of
    these sizes. That *task* sees all that the block has written so far, and the
    block goes on at once. An empty grid does nothing.

    A task is *complete* when its blocks have ended and every task that they
    spawned is complete. The host's launch is a task too, and returns once it is
    complete.

    With `after`, the task is a *continuation*. It starts when every block of this
    grid has ended and all the other tasks that they spawned are complete, and it
    sees their writes. A grid's continuations run one at a time, and those of one
    block in the order that it gave them.

    The launch fails if a size is negative, if the grid has 2^31 blocks or more,
    or at a limit that an attribute of the host's kernel sets:

    | Attribute | Default | Limits |
    |---|---|---|
    | `tile.max_depth` | 2^16 | How many spawns lead from the host's launch to a task, continuations aside. |
    | `tile.max_tasks` | 2^20 | How many tasks may be incomplete at once. A target may allow some more. |

    The facts that `kernel` states concern only the host's launches.

    - C1: `kernel` names a `tile.kernel`, whose argument types are those of
      `arguments`.

    Unspecified: when a task starts. It may be as late as the end of the block
    that spawned it, so a block cannot wait for its own tasks.

    ```mlir
    tile.kernel @count_down(%n: index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %goes_on = arith.cmpi sgt, %n, %c0 : index
      scf.if %goes_on {
        %less = arith.subi %n, %c1 : index
        tile.spawn @count_down[%c1, %c1, %c1](%less) : (index)
      }
      tile.return
    }
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Index:$x, Index:$y, Index:$z,
                       Variadic<AnyType>:$arguments, UnitAttr:$after);
  let assemblyFormat = [{
    (`after` $after^)? $kernel `` `[` $x `,` $y `,` $z `]` `` `(` $arguments `)`
    attr-dict (`:` ` ` `(` type($arguments)^ `)`)?
  }];
  let extraClassDeclaration = [{
    ::mlir::OperandRange getGrid() { return getOperands().take_front(3); }

    /// What a failure says, in a launch with these limits.
    std::string getReport(SpawnFailure failure, const SpawnLimits &limits);
  }];
}

#endif // TILE_SPAWN_OPS_TD
