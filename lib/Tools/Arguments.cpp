//===- Arguments.cpp - A kernel's arguments from the command line ---------===//

#include "Arguments.h"
#include "Support.h"

#include "llvm/Support/InterleavedRange.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tools;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;
using llvm::formatv;
using runtime::ParameterKind;

SmallVector<int64_t> Argument::getSlots(uint64_t arrayAddress) const {
  if (!array)
    return {scalar};
  SmallVector<int64_t> slots = {
      static_cast<int64_t>(arrayAddress + offset * array->type->bytes)};
  slots.append(extents);
  slots.append(strides);
  return slots;
}

//===----------------------------------------------------------------------===//
// Numbers
//===----------------------------------------------------------------------===//

static std::optional<int64_t> parseFloat(StringRef text, const DataType &type) {
  // APFloat takes an exponent with no digits for zero.
  if (text.rtrim("+-").ends_with_insensitive("e"))
    return std::nullopt;
  APFloat value(type.getSemantics());
  std::optional<APFloat::opStatus> status = llvm::expectedToOptional(
      value.convertFromString(text, APFloat::rmNearestTiesToEven));
  if (!status || (*status & APFloat::opOverflow))
    return std::nullopt;
  return value.bitcastToAPInt().getZExtValue();
}

/// Integers are signless, so both the signed and the unsigned range fit.
static std::optional<int64_t> parseInteger(StringRef text, unsigned width) {
  bool negative = text.consume_front("-");
  if (!negative)
    text.consume_front("+");
  unsigned radix = text.consume_front_insensitive("0x") ? 16 : 10;
  uint64_t magnitude = 0;
  if (text.getAsInteger(radix, magnitude) ||
      magnitude >
          (negative ? uint64_t(1) << (width - 1) : llvm::maxUIntN(width)))
    return std::nullopt;
  return llvm::SignExtend64(negative ? -magnitude : magnitude, width);
}

static std::optional<int64_t> parseScalar(StringRef text,
                                          const DataType &type) {
  if (type.getSemantics)
    return parseFloat(text, type);
  if (type.element != "i1")
    return parseInteger(text, 8 * type.bytes);
  if (text == "1" || text.equals_insensitive("true"))
    return 1;
  if (text == "0" || text.equals_insensitive("false"))
    return 0;
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

/// Applies an index or `start:stop:step` to `axis`, as Python does, and moves
/// `axis` on to the next.
static Error subscript(StringRef text, size_t &axis, Argument &window) {
  SmallVector<StringRef> parts;
  text.split(parts, ':');
  std::optional<int64_t> numbers[3];
  bool malformed = parts.size() > 3 || text.trim().empty();
  for (auto [part, number] : llvm::zip(parts, numbers))
    if (!part.trim().empty())
      malformed |= part.trim().getAsInteger(10, number.emplace());
  auto [start, stop, givenStep] = numbers;
  if (malformed || givenStep == 0)
    return createStringError(formatv(
        "expected an index or start:stop:step with a step other than 0, got "
        "'{0}'",
        text));
  if (axis == window.extents.size())
    return createStringError("got more subscripts than the array has axes");

  int64_t &extent = window.extents[axis], &stride = window.strides[axis];
  auto fromEnd = [&](int64_t index) {
    return index < 0 ? index + extent : index;
  };
  if (parts.size() == 1) {
    if (*start < -extent || *start >= extent)
      return createStringError(formatv(
          "expected an index in [{0}, {1}), got {2}", -extent, extent, *start));
    window.offset += fromEnd(*start) * stride;
    window.extents.erase(&extent);
    window.strides.erase(&stride);
    return Error::success();
  }

  // A step longer than the axis picks one element, whatever its length.
  int64_t longest = std::max<int64_t>(extent, 1);
  int64_t step = std::clamp(givenStep.value_or(1), -longest, longest);
  int64_t low = step > 0 ? 0 : -1, high = low + extent;
  auto place = [&](std::optional<int64_t> index, int64_t otherwise) {
    return index ? std::clamp(fromEnd(*index), low, high) : otherwise;
  };
  int64_t first = place(start, step > 0 ? low : high);
  int64_t end = place(stop, step > 0 ? high : low);
  extent = std::max<int64_t>(llvm::divideCeilSigned(end - first, step), 0);
  if (extent > 0)
    window.offset += first * stride;
  stride *= step;
  ++axis;
  return Error::success();
}

/// Removes the trailing `[...]` and `.T` from `text`, and returns them in
/// order. A file's own name may end in the same way.
static SmallVector<StringRef> takeSuffixes(StringRef &text) {
  SmallVector<StringRef> suffixes;
  while (!llvm::sys::fs::exists(text)) {
    size_t start = text.ends_with(".T")  ? text.size() - 2
                   : text.ends_with("]") ? text.rfind('[')
                                         : StringRef::npos;
    if (start == StringRef::npos)
      break;
    suffixes.insert(suffixes.begin(), text.drop_front(start));
    text = text.take_front(start);
  }
  return suffixes;
}

static Error applySuffix(StringRef suffix, Argument &window) {
  if (suffix == ".T") {
    std::ranges::reverse(window.extents);
    std::ranges::reverse(window.strides);
    return Error::success();
  }
  size_t axis = 0;
  for (StringRef text : llvm::split(suffix.drop_front().drop_back(), ','))
    if (Error error = subscript(text, axis, window))
      return error;
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Arrays
//===----------------------------------------------------------------------===//

static Expected<Array> makeZeros(StringRef text, const DataType &type) {
  SmallVector<int64_t> shape;
  if (!text.empty())
    for (StringRef extent : llvm::split(text, 'x'))
      if (extent.getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
        return createStringError(
            formatv("expected a shape such as 3x4, got '{0}'", text));
  return Array::zeros(type, shape);
}

static Expected<Array> readNpy(StringRef path) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  Expected<Array> array = file ? parseNpy((*file)->getBuffer())
                               : llvm::errorCodeToError(file.getError());
  if (!array)
    return createStringError(formatv("cannot read '{0}': {1}", path,
                                     llvm::toString(array.takeError())));
  return array;
}

static Error findArray(StringRef text, const DataType &type,
                       ArrayRef<Argument> earlier, Argument &argument) {
  bool isZeros = text.consume_front("zeros:");
  if (!isZeros) {
    argument.path = text.str();
    for (const Argument &other : earlier)
      if (!other.path.empty() && isSameFile(other.path, text)) {
        argument.array = other.array;
        return Error::success();
      }
  }
  Expected<Array> array = isZeros ? makeZeros(text, type) : readNpy(text);
  if (!array)
    return array.takeError();
  argument.array = std::make_shared<Array>(std::move(*array));
  return Error::success();
}

static Error checkShape(ArrayRef<int64_t> wanted, ArrayRef<int64_t> extents) {
  if (llvm::equal(wanted, extents, [](int64_t fixed, int64_t extent) {
        return fixed < 0 || fixed == extent;
      }))
    return Error::success();
  auto spelled = llvm::map_to_vector(wanted, [](int64_t fixed) {
    return fixed < 0 ? "?" : std::to_string(fixed);
  });
  return createStringError(formatv("expected shape {0}, got {1}",
                                   llvm::interleaved_array(spelled),
                                   llvm::interleaved_array(extents)));
}

static Error readArgument(StringRef text, ArrayRef<Argument> earlier,
                          Argument &argument) {
  const runtime::Parameter &parameter = argument.parameter;
  const DataType *type = DataType::forElement(parameter.elementType);
  if (!type)
    return createStringError("unknown type " + parameter.elementType);
  if (parameter.kind == ParameterKind::Scalar) {
    std::optional<int64_t> scalar = parseScalar(text.trim(), *type);
    if (!scalar)
      return createStringError(
          formatv("expected a number that fits {0}, got '{1}'",
                  parameter.elementType, text.trim()));
    argument.scalar = *scalar;
    return Error::success();
  }

  SmallVector<StringRef> suffixes = takeSuffixes(text);
  if (Error error = findArray(text, *type, earlier, argument))
    return error;
  if (argument.array->type->element != type->element)
    return createStringError(formatv("expected {0} elements, got {1} in '{2}'",
                                     type->name, argument.array->type->name,
                                     text));
  argument.extents = argument.array->shape;
  argument.strides = getDenseStrides(argument.extents);
  for (StringRef suffix : suffixes)
    if (Error error = applySuffix(suffix, argument))
      return error;
  if (argument.array->storage->getBufferSize() == 0)
    argument.offset = 0;
  if (parameter.kind == ParameterKind::View)
    return checkShape(parameter.shape, argument.extents);
  argument.extents.clear();
  argument.strides.clear();
  return Error::success();
}

FailureOr<std::vector<Argument>>
tools::readArguments(const runtime::Kernel &kernel,
                     ArrayRef<std::string> texts) {
  if (texts.size() != kernel.parameters.size())
    return reportError(
        "expected {0} arguments for {1}({2}), got {3}",
        kernel.parameters.size(), kernel.name,
        llvm::interleaved(llvm::map_to_vector(
            kernel.parameters, [](const auto &each) { return each.name; })),
        texts.size());
  std::vector<Argument> arguments;
  for (auto [parameter, text] : llvm::zip(kernel.parameters, texts)) {
    Argument argument;
    argument.parameter = parameter;
    if (Error error =
            readArgument(StringRef(text).ltrim(), arguments, argument))
      return reportError("argument '{0}': {1}", parameter.name,
                         llvm::toString(std::move(error)));
    arguments.push_back(std::move(argument));
  }
  return arguments;
}
