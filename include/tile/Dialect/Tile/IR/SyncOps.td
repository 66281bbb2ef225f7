//===- SyncOps.td - Barriers and locks ---------------------*- tablegen -*-===//

#ifndef TILE_SYNC_OPS_TD
#define TILE_SYNC_OPS_TD

include "mlir/Interfaces/SideEffectInterfaces.td"
include "tile/Dialect/Tile/IR/AtomicOps.td"

def Tile_GridBarrierOp : Tile_Op<"grid_barrier",
    [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits for every block of the grid";
  let description = [{
    The block goes on once each of the others has come to a barrier, this one or
    another, or has ended. It then sees all that they have written. So no choice
    of branches can leave a block waiting for ever. A GPU refuses to launch a grid
    whose blocks it cannot all hold at once.

    - C1: the kernel neither spawns nor is spawned.
    - C2: all its barriers, with those of its helpers, are of one kind and size.

    Unspecified: everything, if a block of such a kernel polls memory to wait for
    another.

    ```mlir
    tile.kernel @in_step() {
      tile.grid_barrier
      tile.return
    }
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_ClusterBarrierOp : Tile_Op<"cluster_barrier",
    [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits for a few neighbouring blocks";
  let description = [{
    As `tile.grid_barrier`, among a *cluster*: `size` blocks in a row along axis
    0, from a multiple of `size`. The launch fails unless `size` divides that axis.
    The grid may be of any size. Among GPUs, only `sm_90a` has clusters.

    - C1: `size` is from 2 to 8.
    - C2: those of `tile.grid_barrier` hold.

    ```mlir
    tile.kernel @in_fours() {
      tile.cluster_barrier 4
      tile.return
    }
    ```
  }];
  let arguments = (ins
    ConfinedAttr<Tile_Axis, [IntMinValue<2>, IntMaxValue<8>]>:$size);
  let assemblyFormat = "$size attr-dict";
}

def Tile_EnterGateOp : Tile_Op<"enter_gate",
    [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits for a turn at the memory";
  let description = [{
    The block waits, first come first served, while `admitted` others that share its
    main memory are inside the gate. A gate bears only on time: it orders no
    accesses, and a block that has waited very long goes in anyway.

    - C1: `admitted` is from 1 to 2^30.

    ```mlir
    tile.kernel @in_turns() {
      %turn = tile.enter_gate 4
      tile.leave_gate %turn
      tile.return
    }
    ```
  }];
  let arguments = (ins
    ConfinedAttr<Tile_Axis, [IntMinValue<1>, IntMaxValue<1073741824>]>:$admitted);
  let results = (outs I32:$turn);
  let assemblyFormat = "$admitted attr-dict";
}

def Tile_LeaveGateOp : Tile_Op<"leave_gate",
    [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Ends a turn at the memory";
  let description = [{
    - C1: `turn` is an `i32`.

    Unspecified: how long blocks wait, unless each turn is ended once.

    ```mlir
    func.func @give_way(%turn: i32) {
      tile.leave_gate %turn
      return
    }
    ```
  }];
  let arguments = (ins I32:$turn);
  let assemblyFormat = "$turn attr-dict";
}

def Tile_Lock
    : Type<CPred<[{$_self == ::mlir::tile::PointerType::get(
                     ::mlir::IntegerType::get($_self.getContext(), 32))}]>,
           "pointer to i32">,
      BuildableType<"::mlir::tile::PointerType::get($_builder.getI32Type())">;

def Tile_CriticalOp : Tile_Op<"critical",
    [MemoryEffects<[MemRead, MemWrite]>, NoRegionArguments,
     SingleBlockImplicitTerminator<"UnlockOp">]> {
  let summary = "Runs its body while the block holds a lock";
  let description = [{
    `lock` points to an `i32` that is 0 while no block holds it. The body sees all
    that earlier holders did before they let go. The scope is as for `tile.atomic`.
    An assertion that fails in the body lets go of the lock first.

    - C1: `lock` points to `i32`, and the scope is `device` or `system`.
    - C2: the results have the types of the operands of the `tile.unlock`.
    - C3: the body holds no barrier and no other critical section, at which it
      could wait for a block that waits for the lock.

    Unspecified: the order in which blocks get the lock; and everything, if the
    lock is not 0 to begin with or is written in another way, or if the body polls
    memory to wait for another block.

    ```mlir
    func.func @take_ticket(%lock: !tile.ptr<i32>, %next: !tile.ptr<i64>, %one: i64) -> i64 {
      %ticket = tile.critical %lock device -> i64 {
        %old = tile.gather %next : !tile.ptr<i64>
        %new = arith.addi %old, %one : i64
        tile.scatter %new, %next : !tile.ptr<i64>
        tile.unlock %old : i64
      }
      return %ticket : i64
    }
    ```
  }];
  let arguments = (ins Tile_Lock:$lock, Tile_MemoryScope:$scope);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$lock $scope (`->` type($results)^)? $region attr-dict";
  let hasRegionVerifier = 1;
}

def Tile_UnlockOp : Tile_Op<"unlock",
    [Pure, Terminator, HasParent<"CriticalOp">]> {
  let summary = "Ends a critical section, and gives its results";
  let description = [{
    With no operands, it may be left out.

    - C1: it is the last operation of a `tile.critical`.

    ```mlir
    func.func @pass_through(%lock: !tile.ptr<i32>, %x: f32) -> f32 {
      %same = tile.critical %lock device -> f32 {
        tile.unlock %x : f32
      }
      return %same : f32
    }
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ /* No operands. */ }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // TILE_SYNC_OPS_TD
