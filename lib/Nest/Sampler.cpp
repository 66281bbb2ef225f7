//===- Sampler.cpp - Following control flow in a bounded time -------------===//

#include "Sampler.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;
using llvm::SaveAndRestore;

Item Sampler::makeUnknown(Type type) {
  auto view = dyn_cast<ViewType>(type);
  if (!view)
    return {};
  return View::allocate(/*device=*/nullptr, view.getElementType(),
                        Extents(view.getRank(), 1));
}

/// Numbers become unknown. An array stays as one of the choices.
static Items forgetNumbers(Items items) {
  for (Item &item : items)
    if (std::holds_alternative<DatumRef>(item))
      item = {};
  return items;
}

Items Sampler::execute(Operation *op, const Items &operands) {
  --operationsLeft;
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return sample(loop, operands);
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return sample(loop, operands);
  if (auto branch = dyn_cast<scf::IfOp>(op); branch && !getDatum(operands[0]))
    return sample(branch);
  return Evaluator::execute(op, operands);
}

Items Sampler::sample(scf::ForOp loop, const Items &operands) {
  constexpr uint64_t kSamples = 4;
  ArrayRef<Item> controls =
      ArrayRef(operands).take_front(loop.getNumControlOperands());
  Items carried(ArrayRef(operands).drop_front(controls.size()));
  if (!llvm::all_of(controls, getDatum)) {
    isGuess = true;
    return forgetNumbers(runTrip(loop, nullptr, forgetNumbers(carried)));
  }
  Range range = getRange(loop, operands);
  uint64_t samples = std::min(range.trips, operationsLeft > 0 ? kSamples : 1);
  if (samples == range.trips)
    return Evaluator::execute(loop, operands);
  double each = static_cast<double>(range.trips) / static_cast<double>(samples);
  SaveAndRestore scaled(weight, weight * each);
  // Carried numbers keep values that some trip has, which is right for most
  // sizes.
  for (uint64_t sample = 0; sample < samples; ++sample)
    carried = runTrip(loop,
                      range.getIndex(static_cast<uint64_t>(
                          (static_cast<double>(sample) + 0.5) * each)),
                      std::move(carried));
  return forgetNumbers(carried);
}

Items Sampler::sample(scf::WhileOp loop, Items carried) {
  for (;;) {
    Items tested = run(loop.getBefore(), carried);
    Items forwarded(ArrayRef(tested).drop_front());
    if (!getIndex(tested.front(), /*ifUnknown=*/1))
      return forwarded;
    carried = run(loop.getAfter(), forwarded);
    if (!getDatum(tested.front()) || --operationsLeft < 0) {
      isGuess = true;
      return forgetNumbers(forwarded);
    }
  }
}

Items Sampler::sample(scf::IfOp branch) {
  isGuess = true;
  SaveAndRestore halved(weight, weight / 2);
  run(branch.getElseRegion(), {});
  return forgetNumbers(run(branch.getThenRegion(), {}));
}
