//===- View.cpp - A site's arrays -----------------------------------------===//

#include "View.h"

#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;
using runtime::AddressRange;

Buffer::Buffer(Device *device, size_t bytes) : device(device), bytes(bytes) {
  if (device)
    owned = device->allocate(bytes);
  address = owned.address;
}

Buffer::~Buffer() {
  if (device)
    device->release(owned);
}

std::shared_ptr<Buffer> Buffer::lend(size_t start, size_t length) {
  auto borrowed = std::make_shared<Buffer>(*device, address + start, length);
  borrowed->lender = shared_from_this();
  llvm::erase_if(borrowers, std::mem_fn(&std::weak_ptr<Buffer>::expired));
  borrowers.push_back(borrowed);
  return borrowed;
}

void Buffer::prepareToWrite() {
  for (; !borrowers.empty(); borrowers.pop_back())
    if (std::shared_ptr<Buffer> borrower = borrowers.back().lock())
      borrower->prepareToWrite();
  if (!lender)
    return;
  owned = device->allocate(bytes);
  device->copy(owned.address, address, bytes);
  address = owned.address;
  lender.reset();
}

std::string nest::spell(ArrayRef<int64_t> extents) {
  return llvm::formatv("({0}{1})", llvm::iterator_range(extents),
                       extents.size() == 1 ? "," : "");
}

View View::allocate(Device *device, Type element, ArrayRef<int64_t> extents) {
  View view = {nullptr, element, 0, Extents(extents), Extents(extents.size())};
  constexpr int64_t kMostElements = int64_t(1) << 56;
  int64_t stride = 1;
  for (size_t axis = extents.size(); axis--;) {
    view.strides[axis] = stride;
    stride = llvm::checkedMul(stride, std::max<int64_t>(extents[axis], 1))
                 .value_or(INT64_MAX);
    if (extents[axis] < 0 || stride > kMostElements)
      fail("cannot make an array of shape {0}", spell(extents));
  }
  view.buffer = std::make_shared<Buffer>(device, view.countBytes());
  return view;
}

bool View::isDense() const {
  int64_t expected = 1;
  for (size_t axis = extents.size(); axis--; expected *= extents[axis])
    if (extents[axis] != 1 && strides[axis] != expected)
      return isEmpty();
  return true;
}

int64_t View::countBytes() const {
  return llvm::product_of(extents, getStorageBytes(element));
}

int64_t View::countRowBytes() const {
  return llvm::product_of(ArrayRef(extents).drop_front(),
                          getStorageBytes(element));
}

SmallVector<int64_t> View::getSlots() const {
  SmallVector<int64_t> slots = {static_cast<int64_t>(getAddress())};
  slots.append(extents);
  slots.append(strides);
  return slots;
}

AddressRange View::getReach() const {
  SmallVector<int64_t> slots = getSlots();
  slots.front() = 0;
  AddressRange range =
      runtime::getAddressRange(slots, getStorageBytes(element));
  return {range.begin + offset, range.end + offset};
}

bool View::isInside() const {
  auto [begin, end] = getReach();
  return isEmpty() || (begin >= 0 && end <= buffer->bytes);
}

bool View::overlaps(const View &other) const {
  return buffer == other.buffer && getReach().overlaps(other.getReach());
}

View View::getRows(int64_t first, int64_t count) const {
  View rows = *this;
  rows.offset += first * strides.front() * getStorageBytes(element);
  rows.extents.front() = count;
  return rows;
}

View View::allocateRows(Device *device, int64_t rows) const {
  Extents shape = extents;
  shape.front() = rows;
  return allocate(device, element, shape);
}

View View::getDense(Device &device) const {
  if (isDense() && buffer->device->sharesMemoryWith(device))
    return *this;
  View dense = allocate(&device, element, extents);
  copy(*this, dense);
  return dense;
}

View View::copyTo(Device &device) const {
  View dense = getDense(device);
  if (dense.buffer != buffer)
    return dense;
  dense = allocate(/*device=*/nullptr, element, extents);
  dense.buffer = isEmpty() ? std::make_shared<Buffer>(&device, 0)
                           : buffer->lend(offset, countBytes());
  return dense;
}

void View::prepareToWrite() const {
  if (isReadOnly)
    fail("expected an array that the program may write to, got a read-only "
         "argument");
  buffer->prepareToWrite();
}

/// Both are on the host, and do not overlap.
static void copyElements(const View &source, char *from, const View &target,
                         char *to, size_t axis = 0) {
  int64_t bytes = getStorageBytes(source.element), count = source.extents[axis];
  bool isLast = axis + 1 == source.extents.size();
  if (isLast && source.strides[axis] == 1 && target.strides[axis] == 1) {
    std::memcpy(to, from, count * bytes);
    return;
  }
  for (int64_t index = 0; index < count; ++index) {
    char *next = from + index * source.strides[axis] * bytes,
         *place = to + index * target.strides[axis] * bytes;
    if (isLast)
      std::memcpy(place, next, bytes);
    else
      copyElements(source, next, target, place, axis + 1);
  }
}

static char *getPointer(const View &view) {
  return reinterpret_cast<char *>(view.getAddress());
}

/// All that `view` reaches, and what lies between, moved to the host.
static View mirror(View view) {
  auto [begin, end] = view.getReach();
  auto buffer = std::make_shared<Buffer>(&Device::getHost(), end - begin);
  view.buffer->device->read(reinterpret_cast<void *>(buffer->address),
                            view.buffer->address + begin, buffer->bytes);
  view.buffer = buffer;
  view.offset -= static_cast<int64_t>(begin);
  return view;
}

static void copyApart(const View &source, const View &target) {
  Device &from = *source.buffer->device, &to = *target.buffer->device;
  bool areDense = source.isDense() && target.isDense();
  if (areDense && from.sharesMemoryWith(to)) {
    to.copy(target.getAddress(), source.getAddress(), source.countBytes());
  } else if (areDense && to.isHost()) {
    from.read(getPointer(target), source.getAddress(), source.countBytes());
  } else if (!from.isHost()) {
    copyApart(mirror(source), target);
  } else if (to.isHost()) {
    copyElements(source, getPointer(source), target, getPointer(target));
  } else if (target.isDense()) {
    to.write(target.getAddress(), getPointer(source.getDense(from)),
             source.countBytes());
  } else {
    View near = mirror(target);
    copyApart(source, near);
    to.write(target.buffer->address + target.getReach().begin,
             reinterpret_cast<void *>(near.buffer->address),
             near.buffer->bytes);
  }
}

void nest::copy(const View &source, const View &target) {
  if (source.extents != target.extents)
    fail("expected arrays of one shape, got {0} and {1}", spell(source.extents),
         spell(target.extents));
  if (source.isShadow() || target.isShadow() || source.isEmpty())
    return;
  target.prepareToWrite();
  if (!source.overlaps(target))
    return copyApart(source, target);
  View between =
      View::allocate(source.buffer->device, source.element, source.extents);
  copyApart(source, between);
  copyApart(between, target);
}

SmallVector<std::optional<View>>
nest::wrapArguments(TypeRange types, ArrayRef<Argument> arguments) {
  SmallVector<std::optional<View>> views;
  SmallVector<std::pair<AddressRange, size_t>> ranges;
  if (types.size() != arguments.size())
    fail("expected {0} arguments, got {1}", types.size(), arguments.size());
  for (auto [type, argument] : llvm::zip(types, arguments)) {
    auto view = dyn_cast<ViewType>(type);
    size_t rank = view ? view.getRank() : 0;
    ArrayRef slots = argument.slots;
    if (slots.size() != 1 + 2 * rank)
      fail("expected {0} slots for argument {1}, got {2}", 1 + 2 * rank,
           views.size(), slots.size());
    if (!view) {
      views.emplace_back();
      continue;
    }
    Extents extents(slots.slice(1, rank));
    for (auto [fixed, extent] : llvm::zip(view.getShape(), extents))
      if (extent < 0 || (ShapedType::isStatic(fixed) && fixed != extent))
        fail("argument {0} cannot have the shape {1}", views.size(),
             spell(extents));
    ranges.emplace_back(
        runtime::getAddressRange(argument.slots,
                                 getStorageBytes(view.getElementType())),
        views.size());
    views.emplace_back(View{nullptr, view.getElementType(), slots.front(),
                            extents, Extents(slots.take_back(rank)),
                            argument.isReadOnly});
  }

  llvm::sort(ranges, [](const auto &a, const auto &b) {
    return a.first.begin < b.first.begin;
  });
  std::shared_ptr<Buffer> buffer;
  for (auto [range, number] : ranges) {
    if (!buffer || range.begin >= buffer->address + buffer->bytes)
      buffer = std::make_shared<Buffer>(Device::getHost(), range.begin, 0);
    buffer->bytes =
        std::max<size_t>(buffer->bytes, range.end - buffer->address);
    views[number]->buffer = buffer;
    views[number]->offset -= static_cast<int64_t>(buffer->address);
  }
  return views;
}
