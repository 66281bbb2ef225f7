//===- Teams.cpp - Roles, and the loop over the grid ----------------------===//

#include "Lowerings.h"
#include "tile/Dialect/TileGPU/Utils/Loops.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// A block must not end while its partner may still release a slot in it.
static void awaitPartner(const Frame &frame) {
  llvm::SetVector<Operation *> teams;
  frame.kernel->walk([&](RingReleaseOp release) {
    Operation *role = release->getParentOfType<RoleOp>();
    if (frame.ringUses.at(release).isPaired)
      teams.insert(role ? role : frame.kernel);
  });
  for (Operation *team : teams)
    Emitter::atEndOf(frame, team).syncCluster();
}

/// Sets up the block and its rings while the stream's kernel before this one
/// ends.
static void awaitEarlierKernel(const Frame &frame) {
  KernelOp kernel = frame.kernel;
  Operation *first = &*std::find_if(
      frame.start->getIterator(), kernel.front().end(), [](Operation &op) {
        return isa<RoleOp, GridLoopOp, tile::ReturnOp>(op) ||
               (!isa<RingOp>(op) && !isa<NVVM::NVVMDialect>(op.getDialect()) &&
                !isMemoryEffectFree(&op));
      });
  Emitter emitter(frame, kernel, OpBuilder(first));
  if (!frame.tensorMaps.empty())
    emitter.when(emitter.isLeader(), [&] {
      for (Value map : frame.tensorMaps)
        emitter.assemble("prefetch.tensormap [$0];", /*tied=*/{}, map);
    });
  // There is no `launch_dependents`: if the next kernel started before all
  // these blocks had ended, its own would crowd onto whichever SMs had room.
  emitter.assemble("griddepcontrol.wait;", /*tied=*/{});
}

void tilegpu::prepareTeams(const Frame &frame) {
  if (frame.launch.startsEarly)
    awaitEarlierKernel(frame);
  awaitPartner(frame);
}

static void moveBody(Block *body, Emitter &emitter) {
  emitter.getInsertionBlock()->getOperations().splice(
      emitter.getInsertionPoint(), body->getOperations());
}

static void lowerGridLoop(const Frame &frame, GridLoopOp op) {
  Emitter emitter(frame, op, OpBuilder(op));
  Int first = emitter.getBlock(), step = emitter.countBlocks();
  Int points = emitter.i32(1);
  for (Value size : frame.grid)
    points = points * emitter.wrap(size);
  auto loop = scf::ForOp::create(emitter, first, points, step, ValueRange(),
                                 /*bodyBuilder=*/nullptr, /*unsignedCmp=*/true);
  keepRolled(loop);
  emitter.setInsertionPointToStart(loop.getBody());
  op.getPoint().replaceAllUsesWith(arith::IndexCastUIOp::create(
      emitter, emitter.getIndexType(), loop.getInductionVar()));
  moveBody(op.getBody(), emitter);
  op.erase();
}

/// Makes a chain of branches on the warp's number.
static void lowerRoles(const Frame &frame, ArrayRef<RoleOp> roles) {
  Emitter emitter(frame, roles.front(), OpBuilder(roles.front()));
  int64_t atLaunch = getRegistersAtLaunch(frame.launch.threads / kWarpSize);
  for (RoleOp role : roles) {
    Team team = getTeam(role);
    scf::IfOp branch;
    if (role != roles.back()) {
      branch = scf::IfOp::create(
          emitter, emitter.wrap(frame.warp) < team.firstWarp + team.warps,
          /*withElseRegion=*/true);
      emitter.setInsertionPointToStart(branch.thenBlock());
    }
    if (int64_t kept = role.getRegisters().value_or(atLaunch); kept != atLaunch)
      NVVM::SetMaxRegisterOp::create(
          emitter, kept,
          kept > atLaunch ? NVVM::SetMaxRegisterAction::increase
                          : NVVM::SetMaxRegisterAction::decrease);
    emitter.when(
        team.single
            ? emitter.wrap(frame.thread).equals(team.firstWarp * kWarpSize)
            : nullptr,
        [&] { moveBody(role.getBody(), emitter); });
    if (branch)
      emitter.setInsertionPointToStart(branch.elseBlock());
  }
  for (RoleOp role : roles)
    role.erase();
}

void tilegpu::lowerTeams(const Frame &frame) {
  KernelOp kernel = frame.kernel;
  kernel.walk([&](GridLoopOp loop) { lowerGridLoop(frame, loop); });
  if (auto roles = llvm::to_vector(kernel.getOps<RoleOp>()); !roles.empty())
    lowerRoles(frame, roles);
}
