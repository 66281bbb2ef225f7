//===- Array.cpp - Host arrays, and NumPy's .npy files --------------------===//

#include "Array.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InterleavedRange.h"

#include <charconv>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tools;
using llvm::createStringError;
using llvm::Expected;
using llvm::formatv;

static constexpr llvm::StringLiteral kMagic = "\x93NUMPY";
/// NumPy's own limit.
static constexpr size_t kMaxRank = 64;

static constexpr DataType kTypes[] = {
    {"bool", "b1", "i1", 1},
    {"int8", "i1", "i8", 1},
    {"int16", "i2", "i16", 2},
    {"int32", "i4", "i32", 4},
    {"int64", "i8", "i64", 8},
    {"uint8", "u1", "i8", 1},
    {"uint16", "u2", "i16", 2},
    {"uint32", "u4", "i32", 4},
    {"uint64", "u8", "i64", 8},
    {"float16", "f2", "f16", 2, APFloat::IEEEhalf},
    // NumPy lacks the next three. These are the codes that ml_dtypes saves.
    {"bfloat16", "V2", "bf16", 2, APFloat::BFloat},
    {"float8_e4m3fn", "V1", "f8E4M3FN", 1, APFloat::Float8E4M3FN},
    {"float8_e5m2", "f1", "f8E5M2", 1, APFloat::Float8E5M2},
    {"float32", "f4", "f32", 4, APFloat::IEEEsingle},
    {"float64", "f8", "f64", 8, APFloat::IEEEdouble},
};

static const DataType *findType(StringRef DataType::*key, StringRef value) {
  const DataType *type = std::ranges::find(kTypes, value, key);
  return type == std::end(kTypes) ? nullptr : type;
}

const DataType *DataType::forElement(StringRef element) {
  return findType(&DataType::element, element == "index"  ? "i64"
                                      : element == "tf32" ? "f32"
                                                          : element);
}

static Expected<size_t> countBytes(const DataType &type,
                                   ArrayRef<int64_t> shape) {
  if (shape.size() > kMaxRank)
    return createStringError(formatv("expected a rank of at most {0}, got {1}",
                                     kMaxRank, shape.size()));
  // The strides of an empty array must not overflow either.
  int64_t bytes = type.bytes;
  for (int64_t extent : shape)
    if (llvm::MulOverflow(bytes, std::max<int64_t>(extent, 1), bytes))
      return createStringError(
          formatv("shape {0} is too large", llvm::interleaved_array(shape)));
  return llvm::is_contained(shape, 0) ? 0 : bytes;
}

Expected<Array> Array::zeros(const DataType &type, ArrayRef<int64_t> shape) {
  Expected<size_t> bytes = countBytes(type, shape);
  if (!bytes)
    return bytes.takeError();
  auto storage = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      *bytes, "", llvm::Align(kAlignment));
  if (!storage)
    return createStringError(formatv("cannot allocate {0} bytes", *bytes));
  llvm::fill(storage->getBuffer(), 0);
  return Array{&type, llvm::to_vector(shape), std::move(storage)};
}

SmallVector<int64_t> tools::getDenseStrides(ArrayRef<int64_t> shape) {
  SmallVector<int64_t> strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * std::max<int64_t>(shape[axis], 1);
  return strides;
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

namespace {
struct Header {
  std::optional<StringRef> descr;
  std::optional<bool> fortranOrder;
  std::optional<SmallVector<int64_t>> shape;
};

/// Reads a Python literal such as
/// `{'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }`.
class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : text(text) {}

  Expected<Header> parse() {
    bool parsed = parseList("{", "}", [&] { return parseEntry(); });
    if (isStructured)
      return createStringError("expected an array of numbers, got one of "
                               "records");
    if (!parsed || !text.trim().empty() || !header.descr ||
        !header.fortranOrder || !header.shape)
      return createStringError("malformed .npy header");
    return header;
  }

private:
  bool consume(StringRef token) {
    text = text.ltrim();
    return text.consume_front(token);
  }

  bool parseList(StringRef open, StringRef close,
                 function_ref<bool()> parseItem) {
    if (!consume(open))
      return false;
    do {
      if (consume(close))
        return true;
      if (!parseItem())
        return false;
    } while (consume(","));
    return consume(close);
  }

  bool parseString(StringRef &value) {
    for (StringRef quote : {"'", "\""})
      if (consume(quote)) {
        std::tie(value, text) = text.split(quote);
        return true;
      }
    return false;
  }

  bool parseExtent() {
    int64_t &extent = header.shape->emplace_back();
    if (text.consumeInteger(10, extent))
      return false;
    // Python 2 marked its long integers.
    text.consume_front("L");
    return extent >= 0;
  }

  bool parseEntry() {
    StringRef key;
    if (!parseString(key) || !consume(":"))
      return false;
    if (key == "descr") {
      isStructured = consume("[");
      return parseString(header.descr.emplace());
    }
    if (key == "fortran_order") {
      header.fortranOrder = consume("True");
      return *header.fortranOrder || consume("False");
    }
    header.shape.emplace();
    return key == "shape" && parseList("(", ")", [&] { return parseExtent(); });
  }

  StringRef text;
  Header header;
  bool isStructured = false;
};
} // namespace

/// Splits the header's text off the front of `file`.
static Expected<StringRef> takeHeader(StringRef &file) {
  if (file.starts_with("PK"))
    return createStringError("expected a .npy file, got a .npz archive");
  if (!file.consume_front(kMagic))
    return createStringError("not a .npy file");
  if (file.size() >= 6) {
    unsigned version = file.bytes_begin()[0];
    if (version < 1 || version > 3)
      return createStringError(
          formatv("expected .npy version 1, 2 or 3, got {0}", version));
    using namespace llvm::support::endian;
    size_t length =
        version == 1 ? read16le(file.data() + 2) : read32le(file.data() + 2);
    file = file.drop_front(version == 1 ? 4 : 6);
    if (length <= file.size())
      return std::exchange(file, file.drop_front(length)).take_front(length);
  }
  return createStringError("truncated .npy header");
}

static void copyFromFortranOrder(StringRef data, Array &array) {
  SmallVector<int64_t> strides = getDenseStrides(array.shape);
  size_t bytes = array.type->bytes;
  for (size_t from = 0; from < data.size() / bytes; ++from) {
    size_t to = 0, rest = from;
    for (auto [extent, stride] : llvm::zip(array.shape, strides)) {
      to += rest % extent * stride;
      rest /= extent;
    }
    llvm::copy(data.substr(from * bytes, bytes),
               array.storage->getBufferStart() + to * bytes);
  }
}

Expected<Array> tools::parseNpy(StringRef file) {
  Expected<StringRef> text = takeHeader(file);
  if (!text)
    return text.takeError();
  Expected<Header> header = HeaderParser(*text).parse();
  if (!header)
    return header.takeError();
  const DataType *type =
      findType(&DataType::code, header->descr->ltrim("<>|="));
  if (!type)
    return createStringError(
        formatv("expected booleans, integers or floats of up to 64 bits, got "
                "type '{0}'",
                *header->descr));
  Expected<size_t> bytes = countBytes(*type, *header->shape);
  if (!bytes)
    return bytes.takeError();
  if (file.size() != *bytes)
    return createStringError(formatv(
        "expected {0} bytes of data for {1}{2}, got {3}", *bytes, type->name,
        llvm::interleaved_array(*header->shape), file.size()));

  Expected<Array> array = Array::zeros(*type, *header->shape);
  if (!array)
    return array;
  char *data = array->storage->getBufferStart();
  if (*header->fortranOrder)
    copyFromFortranOrder(file, *array);
  else
    llvm::copy(file, data);
  if (header->descr->starts_with(">"))
    for (size_t at = 0; at < *bytes; at += type->bytes)
      std::reverse(data + at, data + at + type->bytes);
  return array;
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

std::string tools::toNpy(const Array &array) {
  std::string header = formatv(
      "{{'descr': '{0}{1}', 'fortran_order': False, 'shape': ({2}{3}), }",
      array.type->bytes == 1 ? '|' : '<', array.type->code,
      llvm::interleaved(array.shape), array.shape.size() == 1 ? "," : "");
  std::string file = kMagic.str() + std::string("\1\0\0\0", 4);
  // The format asks that the data start at a multiple of 64 bytes.
  header.resize(
      llvm::alignTo(file.size() + header.size() + 1, 64) - file.size(), ' ');
  header.back() = '\n';
  llvm::support::endian::write16le(&file[file.size() - 2], header.size());
  return (file + header + array.storage->MemoryBuffer::getBuffer()).str();
}

static void printElement(raw_ostream &os, const DataType &type,
                         const char *data) {
  uint64_t raw = 0;
  std::memcpy(&raw, data, type.bytes);
  APInt bits(8 * type.bytes, raw);
  if (type.element == "i1") {
    os << (raw ? "true" : "false");
  } else if (!type.getSemantics) {
    bits.print(os, /*isSigned=*/type.code.starts_with("i"));
  } else {
    // The fewest digits that read back as the same number.
    APFloat value(type.getSemantics(), bits);
    char text[32];
    char *end =
        type.bytes == 8
            ? std::to_chars(text, std::end(text), value.convertToDouble()).ptr
            : std::to_chars(text, std::end(text), value.convertToFloat()).ptr;
    os << StringRef(text, end - text);
  }
}

static void printAxis(raw_ostream &os, const Array &array, size_t axis,
                      const char *&next) {
  if (axis == array.shape.size())
    return printElement(os, *array.type,
                        std::exchange(next, next + array.type->bytes));
  bool isRow = axis + 1 == array.shape.size();
  os << "[";
  for (int64_t i = 0; i < array.shape[axis]; ++i) {
    if (i > 0)
      (os << (isRow ? ", " : ",\n")).indent(isRow ? 0 : axis + 1);
    printAxis(os, array, axis + 1, next);
  }
  os << "]";
}

std::string tools::toText(const Array &array) {
  if (array.storage->getBufferSize() == 0)
    return "[]\n";
  std::string text;
  llvm::raw_string_ostream os(text);
  const char *next = array.storage->getBufferStart();
  printAxis(os, array, 0, next);
  return text + "\n";
}
