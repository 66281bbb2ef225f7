//===- ThreadOps.cpp - Sharing work among threads -------------------------===//

#include "tile/Dialect/TileGPU/IR/TileGPU.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// Barrier 0 belongs to the whole block.
static constexpr int64_t kMaxRoles = 15;
static constexpr int64_t kRegisterGranule = 8;

Team tilegpu::getTeam(Operation *op) {
  while (op->getParentOp() && !isa<RoleOp, KernelOp>(op))
    op = op->getParentOp();
  auto kernel = isa<RoleOp>(op) ? op->getParentOfType<KernelOp>()
                                : dyn_cast<KernelOp>(op);
  if (!kernel)
    return {};

  // Roles stand last, so this need not look at the rest of the kernel.
  SmallVector<RoleOp> roles;
  for (Operation &last : llvm::reverse(kernel.front())) {
    if (auto role = dyn_cast<RoleOp>(last))
      roles.push_back(role);
    else if (!isa<ReturnOp>(last))
      break;
  }
  int64_t warps = 0;
  for (auto [index, role] : llvm::enumerate(llvm::reverse(roles))) {
    if (role == op)
      return {warps, role.getWarps(), static_cast<int64_t>(index) + 1,
              role.getSingle()};
    warps += role.getWarps();
  }
  return {.warps = warps ? warps : getNumber<WarpsAttr>(kernel).value_or(0)};
}

int64_t tilegpu::getRegistersAtLaunch(int64_t warps) {
  // Each quarter of an SM has its own registers, and a share of the warps.
  constexpr int64_t kRegistersPerLane = 512, kMaxRegisters = 256;
  int64_t sharing = llvm::divideCeilSigned(warps, kWarpgroupWarps);
  return std::min<int64_t>(
      llvm::alignDown(kRegistersPerLane / sharing, kRegisterGranule),
      kMaxRegisters);
}

void GridLoopOp::build(OpBuilder &builder, OperationState &state) {
  state.addRegion()->emplaceBlock().addArgument(builder.getIndexType(),
                                                state.location);
}

LogicalResult GridLoopOp::verify() {
  // grid_loop C1
  if (getBody()->getNumArguments() != 1 || !getPoint().getType().isIndex())
    return emitOpError("expected one argument of type index, got (")
           << getBody()->getArgumentTypes() << ")";
  return success();
}

void RoleOp::build(OpBuilder &builder, OperationState &state, int64_t warps,
                   std::optional<int64_t> registers, bool single) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.warps = builder.getI64IntegerAttr(warps);
  if (registers)
    properties.registers = builder.getI64IntegerAttr(*registers);
  if (single)
    properties.single = builder.getUnitAttr();
  state.addRegion()->emplaceBlock();
}

/// Checks what concerns all of a kernel's roles, once each has been verified.
static LogicalResult verifyRolesTogether(RoleOp last) {
  auto roles = llvm::to_vector(last->getBlock()->getOps<RoleOp>());
  int64_t warps = 0, registers = 0;
  for (RoleOp role : roles) {
    warps += role.getWarps();
    registers += role.getWarps() * role.getRegisters().value_or(0);
  }
  // role C2
  if (std::ssize(roles) > kMaxRoles || warps > kMaxWarps)
    return last.emitOpError("expected at most ")
           << kMaxRoles << " roles and " << kMaxWarps << " warps, got "
           << roles.size() << " and " << warps;
  // role C3
  if (registers == 0)
    return success();
  for (RoleOp role : roles)
    if (!role.getRegisters() || *role.getRegisters() % kRegisterGranule != 0 ||
        role.getWarps() % kWarpgroupWarps != 0)
      return role.emitOpError("expected whole warpgroups and a multiple of 8 "
                              "registers, since a role states its registers");
  if (int64_t limit = warps * getRegistersAtLaunch(warps); registers > limit)
    return last.emitOpError("expected the roles to keep at most ")
           << limit * kWarpSize << " registers, got " << registers * kWarpSize;
  return success();
}

LogicalResult RoleOp::verify() {
  // role C1
  Operation *next = (*this)->getNextNode();
  if (!isa_and_present<RoleOp, ReturnOp>(next))
    return emitOpError("expected only roles and the return to follow");

  // role C4
  WalkResult walked = getBody()->walk([&](Operation *op) -> WalkResult {
    for (Value operand : op->getOperands())
      if (isa<RankedTensorType, BufferType>(operand.getType()) &&
          !getRegion().isAncestor(operand.getParentRegion()))
        return op->emitOpError("uses a tile or buffer from outside its role");
    if (getSingle() &&
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
      return op->emitOpError("makes a tile in a role of a single thread");
    return WalkResult::advance();
  });
  if (walked.wasInterrupted())
    return failure();
  return isa<ReturnOp>(next) ? verifyRolesTogether(*this) : success();
}

OpFoldResult ConvertLayoutOp::fold(FoldAdaptor) {
  return getSource().getType() == getType() ? getSource() : OpFoldResult();
}

LogicalResult SlicesOp::verify() {
  // slices C1
  ArrayRef<int64_t> shape = getSource().getType().getShape();
  if (getNumResults() == 0 || !llvm::all_equal(getResultTypes()) ||
      getSliceType().getRank() != std::ssize(shape))
    return emitOpError("expected results of one type, with rank ")
           << shape.size();
  // slices C2
  if (getOffsets().size() != getNumResults() * shape.size())
    return emitOpError("expected ") << getNumResults() * shape.size()
                                    << " offsets, got " << getOffsets().size();
  // slices C3
  for (unsigned result : llvm::seq(getNumResults()))
    for (auto [start, length, extent] :
         llvm::zip_equal(getStart(result), getSliceType().getShape(), shape))
      if (start < 0 || start > extent - length)
        return emitOpError("expected result ")
               << result << " to lie inside the source";
  return success();
}
