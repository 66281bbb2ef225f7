//===- Window.cpp - Where a tile lies in a view ---------------------------===//

#include "Window.h"

using namespace mlir;
using namespace mlir::tile::tilegpu;

Window::Window(Emitter &emitter, const Seat &seat, int64_t elementBytes,
               const ViewAccess &access, ValueRange view, ValueRange corner)
    : seat(seat), access(access), emitter(emitter), first(view.front()) {
  ValueRange extents = view.slice(1, corner.size()),
             strides = view.take_back(corner.size());
  for (auto [axis, length] : llvm::enumerate(seat.getShape())) {
    Int offset = emitter.wrap(corner[axis]).to(64);
    auto locateInTile = [&](Value edge) {
      Value distance = LLVM::SSubSat::create(emitter, edge, offset);
      return emitter.wrap(distance).clamp(0, length).to(32);
    };
    begins.push_back(locateInTile(emitter.zero(emitter.getI64Type())));
    ends.push_back(locateInTile(emitter.wrap(extents[axis]).to(64)));
    strideBytes.push_back(emitter.wrap(strides[axis]).to(64) * elementBytes);
    first = emitter.advance(first, (offset + seat.getOrigin()[axis].to(64)) *
                                       strideBytes.back());
  }
}

Value Window::getAddress(ArrayRef<int64_t> offset) const {
  Value address = first;
  for (auto [distance, stride] : llvm::zip_equal(offset, strideBytes))
    if (distance != 0)
      address = emitter.advance(address, stride * distance);
  return address;
}

Value Window::contains(ArrayRef<int64_t> offset) const {
  Value inside;
  for (auto [axis, origin] : llvm::enumerate(seat.getOrigin())) {
    inside = emitter.both(inside, ends[axis] - origin > offset[axis]);
    if (access.mayUnderrun[axis])
      inside = emitter.both(inside, begins[axis] - origin <= offset[axis]);
  }
  return inside;
}

Int Window::countInside(ArrayRef<int64_t> offset) const {
  int64_t axis = access.minorAxis;
  return ends[axis] - seat.getOrigin()[axis] - offset[axis];
}

Value Window::isInterior() const {
  Value inside;
  for (auto [axis, length] : llvm::enumerate(seat.getShape())) {
    inside = emitter.both(inside, ends[axis].equals(length));
    if (access.mayUnderrun[axis])
      inside = emitter.both(inside, begins[axis].equals(0));
  }
  return inside;
}
