//===- Teams.cpp - Roles, turns and the loop over the grid ----------------===//

#include "Lowerings.h"
#include "tile/Dialect/TileGPU/Utils/Loops.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// Roles have the hardware barriers from 1 upwards, and turns from this one
/// down.
static constexpr int64_t kLastBarrier = 15;

static Int getWarpgroup(Emitter &emitter) {
  return emitter.getWarp() / kWarpgroupWarps;
}

/// At a turn's barrier, the warpgroup that takes it meets the one that passes
/// it.
static void meetAtTurn(Emitter &emitter, Int warpgroup, bool waits) {
  Int barrier = emitter.i32(kLastBarrier) - warpgroup;
  Int threads = emitter.i32(2 * kWarpgroupWarps * kWarpSize);
  if (waits)
    NVVM::BarrierOp::create(emitter, Type(), barrier, threads,
                            NVVM::BarrierReductionAttr(), Value());
  else
    NVVM::BarrierArriveOp::create(emitter, barrier, threads);
}

static void lowerTakeTurn(TakeTurnOp, Operands<TakeTurnOp>, Emitter &emitter) {
  meetAtTurn(emitter, getWarpgroup(emitter), /*waits=*/true);
}

static void lowerPassTurn(PassTurnOp op, Operands<PassTurnOp>,
                          Emitter &emitter) {
  int64_t warpgroups = getTeam(op).warps / kWarpgroupWarps;
  meetAtTurn(emitter, (getWarpgroup(emitter) + 1) % warpgroups,
             /*waits=*/false);
}

void tilegpu::addTurnLowerings(Lowerings &lowerings) {
  lowerings.add(lowerTakeTurn);
  lowerings.add(lowerPassTurn);
}

/// Gives the first turn, and takes back the last.
static LogicalResult encloseTurns(const Frame &frame) {
  auto roles = llvm::to_vector(KernelOp(frame.kernel).getOps<RoleOp>());
  bool areTaken = false;
  for (RoleOp role : roles) {
    if (!role.walk([](TakeTurnOp) { return WalkResult::interrupt(); })
             .wasInterrupted())
      continue;
    int64_t warpgroups = role.getWarps() / kWarpgroupWarps;
    if (std::exchange(areTaken, true) ||
        std::ssize(roles) + warpgroups > kLastBarrier)
      return role.emitOpError("has no barriers left for its turns");
    Emitter emitter(frame, role, OpBuilder::atBlockBegin(role.getBody()));
    Int own = getWarpgroup(emitter), first = emitter.i32(0);
    emitter.when(own.equals(warpgroups - 1),
                 [&] { meetAtTurn(emitter, first, /*waits=*/false); });
    emitter.setInsertionPointToEnd(role.getBody());
    emitter.when(own.equals(0),
                 [&] { meetAtTurn(emitter, first, /*waits=*/true); });
  }
  return success();
}

/// A block must not end while its partner may still release a slot in it.
static void awaitPartner(const Frame &frame) {
  llvm::SetVector<Operation *> teams;
  frame.kernel->walk([&](RingReleaseOp release) {
    Operation *role = release->getParentOfType<RoleOp>();
    if (frame.ringUses.at(release).isPaired)
      teams.insert(role ? role : frame.kernel);
  });
  for (Operation *team : teams) {
    Block *body = &team->getRegion(0).front();
    Emitter(frame, team,
            isa<RoleOp>(team) ? OpBuilder::atBlockEnd(body)
                              : OpBuilder::atBlockTerminator(body))
        .syncCluster();
  }
}

/// Sets up the rings while the stream's kernel before this one ends, and lets
/// the next do the same.
static void awaitEarlierKernel(const Frame &frame) {
  KernelOp kernel = frame.kernel;
  Operation *first = &*llvm::find_if(kernel.front(), [](Operation &op) {
    return isa<RoleOp, GridLoopOp>(op) ||
           (!isa<RingOp>(op) && !isa<NVVM::NVVMDialect>(op.getDialect()) &&
            !isMemoryEffectFree(&op));
  });
  Emitter emitter(frame, kernel, OpBuilder(first));
  emitter.when(emitter.isLeader(), [&] {
    for (Value map : frame.tensorMaps)
      emitter.assemble("prefetch.tensormap [$0];", /*tied=*/{}, map);
  });
  emitter.assemble("griddepcontrol.launch_dependents;\n\tgriddepcontrol.wait;",
                   /*tied=*/{});
}

LogicalResult tilegpu::prepareTeams(const Frame &frame) {
  if (frame.launch.startsEarly)
    awaitEarlierKernel(frame);
  if (failed(encloseTurns(frame)))
    return failure();
  awaitPartner(frame);
  return success();
}

static void moveBody(Block *body, Emitter &emitter) {
  emitter.getInsertionBlock()->getOperations().splice(
      emitter.getInsertionPoint(), body->getOperations());
}

static void lowerGridLoop(const Frame &frame, GridLoopOp op) {
  Emitter emitter(frame, op, OpBuilder(op));
  Int first =
      emitter.wrap(NVVM::BlockIdXOp::create(emitter, emitter.getI32Type()));
  Int step =
      emitter.wrap(NVVM::GridDimXOp::create(emitter, emitter.getI32Type()));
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
