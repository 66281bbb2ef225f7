//===- Passes.td - From tiles to vector loops on a CPU -----*- tablegen -*-===//

#ifndef TILE_CPU_TRANSFORMS_PASSES_TD
#define TILE_CPU_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar TileCPU_Dialects = [
  "::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
  "::mlir::tile::cpu::TileCPUDialect", "::mlir::vector::VectorDialect"
];

class TileCPU_Pass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = TileCPU_Dialects;
}

def TileCPU_Features : Option<"features", "features", "std::string", "\"\"",
    "LLVM's features of the processor, in full, such as '+sse2,+avx,+avx2'">;

def CountLoopsPass : TileCPU_Pass<"tilecpu-count-loops"> {
  let summary = "Make every `scf.for` count its trips from zero";
  let description = [{
    Requires normalized loops. Guarantees that each `scf.for` runs from 0 in
    steps of 1. Such a counter cannot overflow on its last step, and is easy to
    cut into runs.
  }];
}

def EstimateWorkPass : TileCPU_Pass<"tilecpu-estimate-work"> {
  let summary = "Note how much work a block is, where that is known";
  let description = [{
    Requires counted loops. A kernel whose trip counts follow from its arguments
    gets a `tilecpu.work`. One with atomic accesses does not, since its blocks
    may wait for each other.
  }];
}

def BufferizePass : TileCPU_Pass<"tilecpu-bufferize"> {
  let summary = "Put the tiles that cannot be recomputed in scratch memory";
  let description = [{
    Requires flattened views. Guarantees that no `scf` operation carries a tile,
    that every tile constant is a splat, that a reshape between tiles only adds
    or drops unit axes, that each atomic access takes one pointer and no mask,
    and that there is no `tile.concat`, `tile.take` or `tile.dot`. A dot becomes
    a `tilecpu.accumulate`, on the buffer of the loop that carries it where
    there is one. Like parts of a concatenation share a `tilecpu.write_each`.

    Changes rounding: a dot with a 16-bit accumulator sums in 32 bits.
  }];
}

def LimitFusionPass : TileCPU_Pass<"tilecpu-limit-fusion"> {
  let summary = "Buffer the tiles that are wrong or slow to compute at their use";
  let description = [{
    Requires a bufferized kernel. An operation that consumes a tile without
    being one more step of an expression (a store, scatter, write, reduction,
    scan or accumulation) is a *root*, and will become one loop nest that
    computes its whole expression. This pass cuts expressions with a `tilecpu.write` and a
    `tilecpu.read` until it can guarantee that:

    - nothing writes what a load reads, between the load and the end of a root
      that uses it, unless the root puts each element back where it came from;
    - no costly value is computed twice, or again in each trip of a loop;
    - a transposition feeds only a write or a dot;
    - the depth and the duplication of an expression are bounded.

    It also drops writes that would put a tile back where it already is.
  }];
}

def PlanStreamingPass : TileCPU_Pass<"tilecpu-plan-streaming"> {
  let summary = "Let stores to large outputs pass the caches by";
  let description = [{
    Requires flattened views. An ordinary store first reads its cache line from
    memory, which is a third of a copy's traffic. On x86, a view that the kernel
    stores to and cannot read gets `tilecpu.stream_bytes`. Other threads see
    such stores late, so a kernel with atomic accesses is left alone.
  }];
  let options = [
    TileCPU_Features,
    Option<"streamBytes", "stream-bytes", "int64_t", "32 << 20",
           "The size from which an output is not expected to stay in cache">
  ];
}

def PlanPrefetchesPass : TileCPU_Pass<"tilecpu-plan-prefetches"> {
  let summary = "Overlap the memory traffic of one loop nest with another";
  let description = [{
    Requires counted loops and limited fusion, and keeps both. Among the roots
    of a region that walk tiles of one shape, the costliest gets a
    `tilecpu.expect` for each load and store of the others: for this one if it
    comes later, and otherwise for that of the next trip or the next block of
    the grid. A kernel with dots is left alone.
  }];
}

def PackPanelsPass : TileCPU_Pass<"tilecpu-pack-panels"> {
  let summary = "Pack the operands of dots, and share them between blocks";
  let description = [{
    Requires counted loops and limited fusion, and keeps both. Guarantees that
    each `tilecpu.accumulate` has become writes that pack its operands and a
    `tilecpu.multiply`.

    If nothing else in a loop touches the accumulator, several trips pack side
    by side and are multiplied at once. If an operand depends only on scalars
    and on memory that the kernel never writes, its panel comes from a
    `tilecpu.find_panel` and is packed only on a miss. A remark gives the cause
    where either is declined, or where AMX is.
  }];
  let options = [
    TileCPU_Features,
    Option<"cacheBytes", "cache-bytes", "int64_t", "24 << 20",
           "The most that one thread keeps in packed panels">
  ];
}

def VectorizePass : TileCPU_Pass<"tilecpu-vectorize"> {
  let summary = "Turn each root and its expression into one loop nest";
  let description = [{
    Requires limited fusion and packed dots. Guarantees that no tile or view is
    left: only scalars, and vectors of rank 1 whose length does not depend on
    the size of a tile. A row runs without masks where all its accesses are in
    bounds and contiguous, and with them elsewhere. Each `tilecpu.expect`
    becomes prefetches in the nest that follows it, and a view is prefetched
    about a page ahead. A store to a view with enough bytes for its
    `tilecpu.stream_bytes` streams the whole cache lines of each row.

    Changes rounding: products and sums of tiles get the `contract` flag.
  }];
  let options = [TileCPU_Features];
}

def LowerMultiplyPass : TileCPU_Pass<"tilecpu-lower-multiply"> {
  let summary = "Expand each `tilecpu.multiply` into register-blocked loops";
  let description = [{
    Guarantees that each has become loops of `vector.fma`, integer arithmetic,
    `tilecpu.pair_dot`, `tilecpu.quad_dot` or `amx` operations, which hold a
    block of the accumulator in registers over the whole depth.
  }];
  let options = [TileCPU_Features];
  let dependentDialects =
      !listconcat(TileCPU_Dialects, ["::mlir::amx::AMXDialect"]);
}

def AllocateArenaPass : TileCPU_Pass<"tilecpu-allocate-arena"> {
  let summary = "Place all of a kernel's scratch memory in one arena";
  let description = [{
    Requires a vectorized kernel, in which no `scf` operation carries a pointer
    to scratch memory. Guarantees that each `tilecpu.alloc` has become an offset
    into one `tilecpu.arena`. Buffers that are never live together share memory.
  }];
}

def DistributeGridPass : TileCPU_Pass<"tilecpu-distribute-grid"> {
  let summary = "Spread each kernel's grid over OpenMP threads";
  let description = [{
    Requires flattened views and an allocated arena. Guarantees that each kernel
    has become two private functions. One runs a block. The other has the
    kernel's `tile.interface`, takes its slots and the three sizes of a valid,
    non-empty grid, runs every block, and returns a `TileStatus`.

    Each thread gets an arena and an equal run of blocks, in an order that makes
    the run a rectangle where panels can be shared. A thread that has finished
    helps those that are well behind. A grid of one block, or with little
    `tilecpu.work` in all, runs on the calling thread, without OpenMP. If the
    kernel has assertions, the function that runs a block returns a `TileStatus`
    too.

    The launcher of a family, or of a kernel with barriers, instead hands its
    blocks to the [task library](spawn.md#how-it-works), and each spawn becomes a
    call of that library.
  }];
  let dependentDialects = !listconcat(TileCPU_Dialects, [
    "::mlir::func::FuncDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::omp::OpenMPDialect"
  ]);
}

def LowerPanelCachesPass : TileCPU_Pass<"tilecpu-lower-panel-caches"> {
  let summary = "Expand each `tilecpu.find_panel` into a search";
  let description = [{
    Guarantees that none is left. The search starts after the last panel that
    was given, so a block that repeats its neighbour's requests finds each at
    the first try. A full cache starts again from empty.
  }];
}

def LowerEffectsPass : TileCPU_Pass<"tilecpu-lower-effects"> {
  let summary = "Turn atomic accesses and prints into `llvm` operations";
  let description = [{
    Requires that both take only scalars. Guarantees that none is left. An update
    of a float becomes a loop around a compare-and-swap. A print calls `printf`
    under a lock, which it keeps if it is continued.
  }];
  let dependentDialects =
      !listconcat(TileCPU_Dialects, ["::mlir::LLVM::LLVMDialect"]);
}

#endif // TILE_CPU_TRANSFORMS_PASSES_TD
