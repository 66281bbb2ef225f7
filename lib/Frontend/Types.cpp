//===- Types.cpp - Promotion and broadcasting -----------------------------===//

#include "State.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;

static constexpr size_t kMaxRank = 8;
static constexpr int64_t kMaxElements = int64_t(1) << 24;

static constexpr std::pair<std::string_view, unsigned> kNamesAndWidths[] = {
    {"bool", 8},     {"uint8", 8},     {"uint16", 16},       {"uint32", 32},
    {"uint64", 64},  {"int8", 8},      {"int16", 16},        {"int32", 32},
    {"int64", 64},   {"float16", 16},  {"bfloat16", 16},     {"float32", 32},
    {"float64", 64}, {"tfloat32", 32}, {"float8_e4m3fn", 8}, {"float8_e5m2", 8},
};

std::string_view frontend::getName(DType dtype) {
  return kNamesAndWidths[llvm::to_underlying(dtype)].first;
}

unsigned frontend::getBitWidth(DType dtype) {
  return kNamesAndWidths[llvm::to_underlying(dtype)].second;
}

/// Booleans give way to integers, and integers to floats.
static int getCategory(DType dtype) {
  return isFloat(dtype) ? 2 : isInteger(dtype);
}

DType frontend::promote(DType first, DType second) {
  if (first == second)
    return first;
  auto [lower, higher] = std::minmax(first, second);
  bool isAmbiguous = (isUnsigned(lower) && isSigned(higher)) ||
                     (lower == DType::Float16 && higher == DType::BFloat16);
  if (isAmbiguous || isRestricted(higher))
    typeError("{0} and {1} have no common type; convert one with astype", first,
              second);
  return higher;
}

DType frontend::getDType(const Operand &x) {
  if (const Tile *tile = asTile(x))
    return tile->dtype;
  if (const auto *integer = std::get_if<int64_t>(&x))
    return llvm::isInt<32>(*integer) ? DType::Int32 : DType::Int64;
  if (std::holds_alternative<uint64_t>(x))
    return DType::UInt64;
  return std::holds_alternative<bool>(x) ? DType::Bool : DType::Float32;
}

Shape frontend::getShape(const Operand &x) {
  return asTile(x) ? asTile(x)->shape : Shape();
}

DType frontend::getCommonType(const Operand &x, const Operand &y) {
  DType first = getDType(x), second = getDType(y);
  if (asTile(x) && asTile(y))
    return promote(first, second);
  if (getCategory(first) != getCategory(second))
    return std::max(first, second);
  if (asTile(x) || asTile(y))
    return asTile(x) ? first : second;
  return first == DType::UInt64 || second == DType::UInt64
             ? DType::UInt64
             : std::max(first, second);
}

Shape frontend::getCommonShape(const Shape &first, const Shape &second) {
  Shape common = first.size() < second.size() ? second : first;
  const Shape &shorter = first.size() < second.size() ? first : second;
  for (auto [extent, other] :
       llvm::zip(llvm::reverse(common), llvm::reverse(shorter))) {
    if (extent != other && std::min(extent, other) != 1)
      typeError("shapes {0} and {1} do not broadcast together", first, second);
    extent = std::max(extent, other);
  }
  checkShape(common);
  return common;
}

void frontend::checkShape(const Shape &shape) {
  if (shape.size() > kMaxRank)
    valueError("expected at most {0} axes, got shape {1}", kMaxRank, shape);
  int64_t elements = 1;
  for (int64_t extent : shape) {
    if (extent < 1)
      valueError("expected a tile's extents to be positive, got shape {0}",
                 shape);
    if (llvm::MulOverflow(elements, extent, elements) ||
        elements > kMaxElements)
      valueError("expected a tile of at most {0} elements, got shape {1}",
                 kMaxElements, shape);
  }
}

int64_t frontend::normalizeAxis(int64_t axis, size_t rank) {
  auto axes = static_cast<int64_t>(rank);
  if (axis < -axes || axis >= axes)
    valueError("axis {0} is out of range for rank {1}", axis, rank);
  return axis < 0 ? axis + axes : axis;
}

Shape frontend::normalizePermutation(Shape axes, size_t rank) {
  Shape given = axes;
  for (int64_t &axis : axes)
    axis = normalizeAxis(axis, rank);
  auto all = llvm::to_vector(llvm::seq<int64_t>(rank));
  if (!std::ranges::is_permutation(axes, all))
    valueError("expected each of {0} axes once, got {1}", rank, given);
  return axes;
}

bool frontend::haveSameType(const Variable &first, const Variable &second) {
  if (first.index() != second.index())
    return false;
  if (const auto *array = std::get_if<Array>(&first);
      array && (array->indexType != std::get<Array>(second).indexType ||
                array->strides != std::get<Array>(second).strides))
    return false;
  return std::visit(
      [](const auto &a, const auto &b) {
        return a.dtype == b.dtype && a.shape == b.shape;
      },
      first, second);
}
