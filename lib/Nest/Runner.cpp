//===- Runner.cpp - Running a program at one site -------------------------===//

#include "Runner.h"
#include "Collectives.h"
#include "Kernel.h"
#include "ProgramCost.h"
#include "tile/Interpreter/Operations.h"
#include "tile/Runtime/Threads.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cstdio>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;

bool Run::shouldStop() {
  if (options.shouldStop && std::this_thread::get_id() == caller &&
      options.shouldStop())
    isStopping = true;
  return isStopping;
}

Items Runner::execute(Operation *op, const Items &operands) {
  return TypeSwitch<Operation *, Items>(op)
      .Case<AggregateOp, AssertOp, CopyOp, EmptyOp, ExchangeOp, nest::GatherOp,
            LaunchOp, LoadOp, MakeViewOp, PardoOp, PrintOp, nest::ScatterOp,
            SiteOp, StoreOp>(
          [&](auto known) { return execute(known, operands); })
      .Default([&](Operation *) { return Evaluator::execute(op, operands); });
}

void Runner::afterOperation(Operation *op) {
  for (Value value : shared.program.getLastUsed(op))
    values.erase(value);
  if (!op->getNextNode() && shared.shouldStop()) {
    Error stopped("interrupted");
    stopped.isEcho = true;
    throw Error(stopped);
  }
}

//===----------------------------------------------------------------------===//
// The site's own work
//===----------------------------------------------------------------------===//

Items Runner::execute(SiteOp op, const Items &) {
  return {interpreter::makeScalar(
      answer(op.getQuery(), site, peers.position, peers.count))};
}

Items Runner::execute(EmptyOp op, const Items &operands) {
  View view =
      View::allocate(device, op.getType().getElementType(),
                     llvm::map_to_vector(operands, [](const Item &extent) {
                       return getIndex(extent);
                     }));
  if (op.getZeroed() && device && !view.isEmpty()) {
    View zeros = device->isHost() ? view
                                  : View::allocate(&Device::getHost(),
                                                   view.element, view.extents);
    std::memset(reinterpret_cast<void *>(zeros.getAddress()), 0,
                zeros.countBytes());
    if (!device->isHost())
      copy(zeros, view);
  }
  return {view};
}

Items Runner::execute(MakeViewOp op, const Items &operands) {
  Items made = Evaluator::execute(op, operands);
  const View &view = getView(made.front());
  for (auto [fixed, extent] : llvm::zip(op.getType().getShape(), view.extents))
    if (ShapedType::isStatic(fixed) && fixed != extent)
      fail("expected the extent {0} that the view's type has, got {1}", fixed,
           extent);
  if (!view.isShadow() && !view.isInside())
    fail("a view of shape {0} reaches outside its array", spell(view.extents));
  return made;
}

Items Runner::execute(CopyOp, const Items &operands) {
  copy(getView(operands[0]), getView(operands[1]));
  return {};
}

Items Runner::execute(LoadOp op, const Items &operands) {
  return {load(op, operands)};
}

Items Runner::execute(StoreOp op, const Items &operands) {
  evaluateStore(op, operands);
  return {};
}

Items Runner::execute(AssertOp op, const Items &operands) {
  if (llvm::is_contained(getDatum(operands[0])->bits, 0))
    fail("assertion failed: {0}", op.getMessage());
  return {};
}

Items Runner::execute(PrintOp op, const Items &operands) {
  if (device) {
    std::fputs(interpreter::evaluatePrint(
                   op, llvm::map_to_vector<3>(operands, getDatum))
                   .c_str(),
               stdout);
    std::fflush(stdout);
  }
  return {};
}

Items Runner::execute(LaunchOp op, const Items &operands) {
  if (!device)
    return {};
  runtime::Grid grid = {getIndex(operands[0]), getIndex(operands[1]),
                        getIndex(operands[2])};
  runtime::ThreadLimit limit(place.site.resources.workers);
  shared.program.getKernel(op).launch(
      *device, grid, ArrayRef(operands).drop_front(grid.size()),
      [&] { return shared.shouldStop(); });
  return {};
}

//===----------------------------------------------------------------------===//
// Among peers
//===----------------------------------------------------------------------===//

Items Runner::execute(AggregateOp op, const Items &operands) {
  const View &source = getView(operands[0]);
  if (!device)
    return {source.allocateRows(device, source.countRows())};
  return {aggregate(peers, op.getKind(), source).getDense(*device)};
}

Items Runner::execute(ExchangeOp op, const Items &operands) {
  const View &source = getView(operands[0]);
  View counts = View::allocate(device ? &Device::getHost() : nullptr,
                               op.getReceived().getType().getElementType(),
                               {peers.count});
  if (!device)
    return {source.allocateRows(device, source.countRows()), counts};
  std::vector<double> wanted =
      readList(operands[1], op.getCounts().getType()).value();
  if (std::ssize(wanted) != peers.count)
    fail("expected a count for each of the {0} peers, got {1}", peers.count,
         wanted.size());
  if (*llvm::min_element(wanted) < 0 ||
      llvm::sum_of(wanted) != static_cast<double>(source.countRows()))
    fail("expected counts of 0 or more that add up to the {0} rows, got {1:$[, "
         "]@[F0]}",
         source.countRows(), llvm::iterator_range(wanted));
  Received received = exchange(peers, "an exchange", source,
                               layOut(Extents(wanted.begin(), wanted.end())));
  llvm::copy(received.counts, reinterpret_cast<int64_t *>(counts.getAddress()));
  return {received.rows.getDense(*device), counts.getDense(*device)};
}

//===----------------------------------------------------------------------===//
// With the children
//===----------------------------------------------------------------------===//

Items Runner::execute(nest::ScatterOp op, const Items &operands) {
  const View &source = getView(operands[0]);
  auto parts =
      std::make_shared<Parts>(Parts{device ? source.copyTo(*device) : source});
  if (op.getWeights())
    parts->sizes = splitByWeights(operands[1], op.getWeights().getType(),
                                  source.countRows(), countChildren());
  return {parts};
}

void Runner::cut(Parts &parts) {
  // Each has a buffer of its own, so that a child's write copies no other's
  // part.
  for (auto [first, rows] : layOut(parts.sizes))
    parts.views.push_back(parts.whole->getRows(first, rows).copyTo(*device));
}

Items Runner::execute(PardoOp op, const Items &operands) {
  chooseCuts(shared.program, op, operands, values, site, place.weights, cuts);
  for (const Item &operand : operands)
    if (Parts &parts = getParts(operand); parts.whole) {
      cut(parts);
      parts.whole.reset();
    }
  return runChildren(op, operands);
}

std::vector<View> Runner::runChild(PardoOp op, Place &child, Peers &itsPeers,
                                   ArrayRef<View *> parts, Values captured) {
  Runner runner(shared, child, itsPeers);
  runner.values = std::move(captured);
  for (Item &item : llvm::make_second_range(runner.values))
    if (View *view = std::get_if<View>(&item))
      *view = view->getDense(child.device);
  Items arguments;
  for (View *part : parts) {
    if (!part->buffer->device->sharesMemoryWith(child.device))
      *part = part->getDense(child.device);
    arguments.push_back(*part);
  }
  std::vector<View> yielded;
  for (const Item &item : runner.run(op.getRegion(), arguments))
    yielded.push_back(getView(item));
  return yielded;
}

/// Throws the first failure that is no echo of another, or else the first.
static void rethrowCause(ArrayRef<std::exception_ptr> failures) {
  std::exception_ptr echo;
  for (const std::exception_ptr &failure : failures) {
    try {
      if (failure)
        std::rethrow_exception(failure);
    } catch (const Error &error) {
      if (!error.isEcho)
        throw;
      echo = echo ? echo : failure;
    }
  }
  if (echo)
    std::rethrow_exception(echo);
}

Items Runner::runChildren(PardoOp op, const Items &operands) {
  int64_t count = countChildren();
  // Lending is this thread's to do; moving to another memory is each child's.
  std::vector<Values> captured(count);
  for (Value value : shared.program.getCaptured(op)) {
    Item item = values.at(value);
    if (View *view = std::get_if<View>(&item))
      *view = view->getDense(*device);
    for (Values &own : captured)
      own[value] = std::holds_alternative<View>(item)
                       ? getView(item).copyTo(*device)
                       : item;
  }

  auto poll = [&] { shared.shouldStop(); };
  std::vector<std::unique_ptr<Peers>> group = makeThreadPeers(count, poll);
  std::vector<std::vector<View>> yielded(count);
  std::vector<std::exception_ptr> failures(count);
  place.runChildren(
      [&](int64_t position) {
        try {
          group[position]->together([&] {
            auto parts = llvm::map_to_vector(operands, [&](const Item &each) {
              return &getParts(each).views[position];
            });
            yielded[position] =
                runChild(op, place.getChild(position), *group[position], parts,
                         std::move(captured[position]));
          });
        } catch (...) {
          failures[position] = std::current_exception();
        }
      },
      poll);
  rethrowCause(failures);

  Items results;
  for (size_t number : llvm::seq<size_t>(op.getNumResults())) {
    auto parts = std::make_shared<Parts>();
    for (const std::vector<View> &own : yielded)
      parts->add(own[number]);
    results.push_back(parts);
  }
  return results;
}

View Runner::join(const Parts &parts, const View *target) {
  const View &first = parts.views.front();
  Extents sizes;
  for (const View &part : parts.views) {
    if (ArrayRef(part.extents).drop_front() !=
        ArrayRef(first.extents).drop_front())
      fail("expected parts that differ only along axis 0, got the shapes {0} "
           "and {1}",
           spell(first.extents), spell(part.extents));
    sizes.push_back(part.countRows());
  }
  View whole =
      first.allocateRows(target ? nullptr : device, llvm::sum_of(sizes));
  if (target) {
    // From a shadow, this only compares the shapes.
    copy(whole, *target);
    whole = *target;
  }
  for (auto [part, piece] : llvm::zip(parts.views, layOut(sizes)))
    copy(part, whole.getRows(piece.first, piece.rows));
  return whole;
}

Items Runner::execute(nest::GatherOp op, const Items &operands) {
  const Parts &parts = getParts(operands[0]);
  const View *target = op.getTarget() ? &getView(operands[1]) : nullptr;
  // What no child has taken is still here.
  return {parts.whole ? Runner::join({.views = {*parts.whole}}, target)
                      : join(parts, target)};
}
