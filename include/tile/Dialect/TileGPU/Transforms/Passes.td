//===- Passes.td - From tile to tilegpu --------------------*- tablegen -*-===//

#ifndef TILEGPU_TRANSFORMS_PASSES_TD
#define TILEGPU_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class TileGPU_Pass<string name>
    : Pass<"tilegpu-" # name, "::mlir::tile::KernelOp"> {
  let dependentDialects = ["::mlir::tile::tilegpu::TileGPUDialect",
                           "::mlir::gpu::GPUDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::scf::SCFDialect"];
}

defvar ArchOption = Option<"arch", "arch", "std::string", "\"sm_90a\"",
                           "The GPU architecture">;

def SelectDotsPass : TileGPU_Pass<"select-dots"> {
  let summary = "Stage each dot's operands in buffers, and pick its instruction";
  let description = [{
    Requires flattened views. Replaces each `tile.dot` by the first of
    `tilegpu.wgmma`, `tilegpu.mma` and `tilegpu.fma` that the architecture, its
    types and its shape allow, with a remark if one is passed over. An
    operand is written to its buffer where it is made, so outside any loop that
    it does not depend on, and transposed if it lies that way in memory. A left
    operand that is computed beside the product stays in registers; if only the
    right one is, the whole product is transposed. A 16-bit float accumulator is
    summed in `f32` and rounded once. Guarantees that no product takes a storage
    float.
  }];
  let options = [ArchOption];
}

def ShrinkBuffersPass : TileGPU_Pass<"shrink-buffers"> {
  let summary = "Fit the products' operands in the chip's shared memory";
  let description = [{
    Does nothing if the buffers fit. Otherwise each product gets buffers of its
    own, written just before it, and is cut along K until they fit. A part of a
    load that cannot have changed is loaded by itself.
  }];
  let options = [ArchOption];
}

def FormRingsPass : TileGPU_Pass<"form-rings"> {
  let summary = "Fill the buffers that only copy a load asynchronously";
  let description = [{
    Replaces a buffer that is written once with what a `tile.load` gave by a ring
    slot, which TMA fills if it can, and in a loop cp.async otherwise. Buffers
    that one product reads share a ring. A matrix that a product's loop loads for
    other work goes through a ring too. It declines, with a remark, unless the view
    is aligned well enough, the padding is zero, the kernel cannot write the view,
    the address and the control flow around it follow from scalars alone, and two
    slots fit in shared memory.
  }];
  let options = [
    ArchOption,
    Option<"slots", "slots", "int64_t", "0",
           "The slots of a ring that is filled in a loop; 0 leaves it open">
  ];
}

def PairBlocksPass : TileGPU_Pass<"pair-blocks"> {
  let summary = "Let neighbouring blocks share the copies that both need";
  let description = [{
    On Hopper, marks a ring as `paired` if TMA fills it in a loop that the blocks
    along axis 0 of the grid run alike, and two of them may copy the same matrix.
    Where that depends on the blocks, each works out its partner's offsets too.
    Unless `tilegpu.cluster` asks for pairs, it leaves alone a kernel whose products
    take an operand from registers.
  }];
  let options = [ArchOption];
}

def ChooseWarpsPass : TileGPU_Pass<"choose-warps"> {
  let summary = "Decide how many warps hold the tiles";
  let description = [{
    Sets `tilegpu.warps`, unless the kernel has it or has roles. The largest
    accumulator of the tensor cores decides, unless some other tile is far larger.
  }];
}

def ShareWarpsPass : Pass<"tilegpu-share-warps", "::mlir::ModuleOp"> {
  let summary = "Give all the kernels of a family one number of warps";
  let description = [{
    Any CUDA block may run any of them, so each gets the most that one has.
  }];
}

def ScheduleGridPass : TileGPU_Pass<"schedule-grid"> {
  let summary = "Map the grid onto CUDA blocks";
  let description = [{
    Guarantees that no `tile.block_id` is left. On Hopper a kernel with rings
    becomes persistent, so that one point's copies overlap the end of the point
    before. A kernel whose products take operands along two axes of the grid walks
    it in bands, so that blocks that run together share them in the L2 cache. If
    a product's loop is longer or shorter along axis 0, a CUDA block takes points
    from both ends of that axis in turn. A kernel with an atomic access in a while
    loop keeps the plain order.
  }];
  let options = [ArchOption];
}

def SinkWaitsPass : TileGPU_Pass<"sink-waits"> {
  let summary = "Wait for a wgmma only where its result is needed";
  let description = [{
    Moves each wait, with the releases that follow it, down its block. A product
    that only adds to another's result does not wait for it. A kernel in which
    some wgmma is not waited for at once is left alone.
  }];
}

def OverlapProductsPass : TileGPU_Pass<"overlap-products"> {
  let summary = "Keep a loop's wgmma running into the next iteration";
  let description = [{
    Where a loop only hands each product's result to that product in its next
    iteration, waits for those of the iteration before instead, and frees their
    slots. The last are waited for after the loop.
  }];
}

def SpecializeWarpsPass : TileGPU_Pass<"specialize-warps"> {
  let summary = "Give the filling of rings to a warp of its own";
  let description = [{
    On Hopper, splits a kernel with rings into two roles. The producer keeps each
    `tilegpu.ring_fill`, with the scalars and control flow that it needs, and so
    runs ahead; the consumers keep the rest, and get the producer's registers.
    The producer is one thread, or a warpgroup if a ring uses cp.async.
  }];
  let options = [ArchOption];
}

def RotateLoopsPass : TileGPU_Pass<"rotate-loops"> {
  let summary = "Run the work between two wgmmas under the trip before's second";
  let description = [{
    Requires roles. Where a loop makes one product's left operand from another's
    result, and the registers suffice, each trip's second product is put off until
    the next trip has started its first. It is waited for before the first
    slow function, such as `exp`, whose stalls the scaling of its
    sum can then fill.
  }];
}

def StreamWritesPass : TileGPU_Pass<"stream-writes"> {
  let summary = "Copy large loads into buffers a few rows at a time";
  let description = [{
    Requires chosen warps. A tile that is loaded only to be written to a buffer
    need not be in registers all at once; a loop keeps registers and code small.
  }];
}

def GroupSlicesPass : TileGPU_Pass<"group-slices"> {
  let summary = "Cut a tile once for all its slices";
  let description = [{
    Slices of one tile, in one block, with one shape, constant offsets and no
    steps become a `tilegpu.slices`. Those that have layouts are left alone.
  }];
}

def AssignLayoutsPass : TileGPU_Pass<"assign-layouts"> {
  let summary = "Decide which thread holds which element";
  let description = [{
    Requires chosen warps. Guarantees that every tile has a layout, and that each
    operation's operands have the layouts that it needs. Products choose first,
    then groups of slices that would otherwise cross threads, then memory accesses
    from the largest, and each choice spreads as far as it can at no cost.
    Constants, iotas, broadcasts and what is computed from them
    alone are made again in each layout that is wanted; other clashes get a
    `tilegpu.convert_layout`. A kernel that has layouts is left alone.
  }];
}

def SelectAccessesPass : TileGPU_Pass<"select-accesses"> {
  let summary = "Keep loads and stores efficient in the layouts that they got";
  let description = [{
    Requires layouts. A tensor-core result that is stored once goes out through
    `tilegpu.async_store` if TMA can take it. Any other access whose warps would
    use only part of each 32-byte sector is given a coalesced layout, and a
    conversion.
  }];
  let options = [ArchOption];
}

def AllocateSharedPass : TileGPU_Pass<"allocate-shared"> {
  let summary = "Place buffers, rings and scratch in shared memory";
  let description = [{
    Requires layouts. Sets `tilegpu.offset` on every operation that needs shared
    memory and `tilegpu.shared_bytes` on the kernel, or reports that it needs too
    much. Buffers and scratch that are never live together share bytes; a large
    exchange passes through a smaller scratch in rounds; rings with no `slots`
    get what is left.
  }];
  let options = [ArchOption];
}

def PipelineRingsPass : TileGPU_Pass<"pipeline-rings"> {
  let summary = "Let a team fill its own ring some trips ahead";
  let description = [{
    Where a loop fills, waits for and releases a slot of a ring of n, each trip
    fills the slot of the trip n - 1 later, and a loop in front fills the first.
    Nothing is filled for a trip that will not run.
  }];
}

def InsertBarriersPass : TileGPU_Pass<"insert-barriers"> {
  let summary = "Keep a team's memory effects in program order";
  let description = [{
    Requires allocated shared memory. Puts a `tilegpu.barrier` between any two
    accesses that may touch the same shared or global memory, if one writes, and
    a `tilegpu.async_fence` after each write that a wgmma reads.
  }];
}

#endif // TILEGPU_TRANSFORMS_PASSES_TD
