//===- Collectives.cpp - Moving arrays among peers ------------------------===//

#include "Collectives.h"
#include "tile/Interpreter/Datum.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;

/// Printing a type is too slow for every meeting.
static StringRef getName(Type element) {
  thread_local std::map<std::pair<const void *, unsigned>, std::string> names;
  std::string &name =
      names[{element.getTypeID().getAsOpaquePointer(),
             element.isIndex() ? 0 : element.getIntOrFloatBitWidth()}];
  if (name.empty())
    llvm::raw_string_ostream(name) << element;
  return name;
}

Received nest::exchange(Peers &peers, StringRef action, const View &source,
                        ArrayRef<Peers::Piece> pieces, const View *into) {
  Device &host = Device::getHost();
  View dense =
      source.isShadow() ? source.allocateRows(&host, 0) : source.getDense(host);
  std::string what = llvm::formatv(
      "{0} of {1} rows of shape {2}", action, getName(source.element),
      spell(ArrayRef(source.extents).drop_front()));
  Extents counts =
      peers.meet(what, llvm::map_to_vector(pieces, [](Peers::Piece piece) {
                   return piece.rows;
                 }));
  View target = dense.allocateRows(/*device=*/nullptr, llvm::sum_of(counts));
  if (into && !into->isShadow() && into->buffer->device->isHost() &&
      into->isDense() && into->extents == target.extents)
    (target = *into).prepareToWrite();
  else
    target = View::allocate(&host, target.element, target.extents);
  peers.transfer(dense, pieces, target, counts);
  return {target, counts};
}

SmallVector<Peers::Piece> nest::layOut(ArrayRef<int64_t> sizes) {
  SmallVector<Peers::Piece> pieces;
  int64_t next = 0;
  for (int64_t rows : sizes)
    pieces.push_back({std::exchange(next, next + rows), rows});
  return pieces;
}

static uint64_t combine(Aggregation kind, const interpreter::Format &format,
                        uint64_t first, uint64_t second) {
  if (format.isFloat()) {
    double a = format.toDouble(first), b = format.toDouble(second);
    return format.fromDouble(kind == Aggregation::Sum   ? a + b
                             : kind == Aggregation::Min ? std::fmin(a, b)
                                                        : std::fmax(a, b));
  }
  if (kind == Aggregation::Sum)
    return first + second;
  bool isSigned = kind == Aggregation::Min || kind == Aggregation::Max;
  bool isLess = isSigned ? format.toSigned(first) < format.toSigned(second)
                         : first < second;
  return isLess == (kind == Aggregation::Min || kind == Aggregation::UMin)
             ? first
             : second;
}

template <typename Word>
static void fold(Aggregation kind, const View &total, const View &next) {
  interpreter::Format format(total.element);
  auto *into = reinterpret_cast<Word *>(total.getAddress());
  const auto *from = reinterpret_cast<const Word *>(next.getAddress());
  for (size_t index : llvm::seq(total.countBytes() / sizeof(Word)))
    into[index] =
        static_cast<Word>(combine(kind, format, into[index], from[index]));
}

View nest::aggregate(Peers &peers, Aggregation kind, const View &source) {
  int64_t rows = source.countRows();
  std::string action =
      kind == Aggregation::Concat
          ? "a concat"
          : llvm::formatv("a {0}, {1} long,", stringifyEnum(kind), rows).str();
  View all = exchange(peers, action, source,
                      SmallVector<Peers::Piece>(peers.count, {0, rows}))
                 .rows;
  if (kind == Aggregation::Concat)
    return all;
  static constexpr std::array kFolds = {fold<uint8_t>, fold<uint16_t>,
                                        fold<uint32_t>, fold<uint64_t>};
  View total = all.getRows(0, rows);
  for (int64_t peer : llvm::seq<int64_t>(1, peers.count))
    kFolds[llvm::Log2_64(getStorageBytes(all.element))](
        kind, total, all.getRows(peer * rows, rows));
  return total;
}

std::vector<std::vector<int64_t>> nest::share(Peers &peers, StringRef action,
                                              ArrayRef<int64_t> numbers) {
  // Only its types are used, which any thread may read.
  static auto *context = new MLIRContext(MLIRContext::Threading::DISABLED);
  View own = View::allocate(&Device::getHost(), IntegerType::get(context, 64),
                            {std::ssize(numbers)});
  llvm::copy(numbers, reinterpret_cast<int64_t *>(own.getAddress()));
  auto [all, counts] =
      exchange(peers, action, own,
               SmallVector<Peers::Piece>(peers.count, {0, own.countRows()}));
  const auto *first = reinterpret_cast<const int64_t *>(all.getAddress());
  std::vector<std::vector<int64_t>> lists;
  for (Peers::Piece piece : layOut(counts))
    lists.emplace_back(first + piece.first, first + piece.first + piece.rows);
  return lists;
}
