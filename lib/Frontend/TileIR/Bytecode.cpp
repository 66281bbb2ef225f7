//===- Bytecode.cpp - Decoding a Tile IR file -----------------------------===//

#include "Bytecode.h"
#include "Cursor.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

#include <array>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tileir;

static constexpr StringLiteral kMagic =
    StringLiteral::withInnerNUL("\x7FTileIR\0");
/// For a tile's axes, and for the calls around a place.
static constexpr size_t kMaxAxes = 64, kMaxCalls = 64;
/// That of most file systems. Each operation has a copy of its file's name.
static constexpr size_t kMaxFileName = 4096;

bool tileir::isTileIR(std::string_view bytes) {
  return StringRef(bytes).starts_with(kMagic);
}

StringRef tileir::getMnemonic(Opcode opcode) {
  switch (opcode) {
#define TILEIR_OP(name, opcode, mnemonic, fields)                              \
  case Opcode::name:                                                           \
    return mnemonic;
#include "Operations.def"
  }
  llvm_unreachable("unknown opcode");
}

/// Empty for an unknown opcode.
static StringRef getFields(uint64_t number) {
  static constexpr std::pair<uint64_t, StringLiteral> kFields[] = {
#define TILEIR_OP(name, opcode, mnemonic, fields) {opcode, fields},
#include "Operations.def"
  };
  const auto *found = llvm::find_if(
      kFields, [&](auto &entry) { return entry.first == number; });
  return found == std::end(kFields) ? "" : found->second;
}

namespace {
enum Section : uint8_t {
  End,
  Strings,
  Functions,
  Debug,
  Constants,
  Types,
  Globals,
  Producer,
  NumSections
};

class Reader {
public:
  explicit Reader(Bytecode &result) : result(result) {}

  void read(StringRef bytes) {
    Cursor file(bytes, 0);
    readHeader(file);
    std::array<std::optional<Cursor>, NumSections> sections =
        findSections(file);
    for (Section needed : {Strings, Types})
      if (!sections[needed])
        file.fail("expected a section of {0}",
                  needed == Strings ? "strings" : "types");

    for (const Cursor &string : sections[Strings]->readTable(4))
      strings.push_back(string.getRest());
    if (sections[Constants])
      for (Cursor &constant : sections[Constants]->readTable(8))
        constants.push_back(constant.take(constant.readVarint()).getRest());
    readTypes(*sections[Types]);
    result.places.resize(1);
    if (sections[Debug])
      readDebug(*sections[Debug]);
    if (sections[Functions])
      for (size_t count = sections[Functions]->readCount(); count > 0; --count)
        result.functions.push_back(readFunction(*sections[Functions]));
  }

private:
  void readHeader(Cursor &file) {
    if (!isTileIR(file.getRest()))
      file.fail("expected the magic number");
    file.take(kMagic.size());
    unsigned major = file.readByte(), minor = file.readByte();
    unsigned tag = file.readFixed(2);
    if (major != kMajorVersion || minor < 1 || minor > kNewestVersion ||
        tag != 0)
      throw ImportError(llvm::formatv(
          "expected Tile IR of version {0}.1 to {0}.{1}, got {2}.{3}{4}",
          kMajorVersion, kNewestVersion, major, minor,
          tag ? "." + std::to_string(tag) : ""));
    result.version = minor;
  }

  static std::array<std::optional<Cursor>, NumSections>
  findSections(Cursor &file) {
    constexpr uint8_t kIsAligned = 0x80;
    std::array<std::optional<Cursor>, NumSections> sections;
    while (uint8_t header = file.readByte()) {
      unsigned id = header & ~kIsAligned;
      if (id == End || id >= NumSections || sections[id])
        file.fail("expected a new section of a known kind, got kind {0}", id);
      uint64_t size = file.readVarint();
      if (header & kIsAligned)
        file.align(file.readVarint());
      sections[id] = file.take(size);
    }
    return sections;
  }

  const TypeInfo *readTypeNumber(Cursor &in) {
    return &in.readEntry(result.types, "types");
  }

  std::vector<const TypeInfo *> readTypeNumbers(Cursor &in) {
    std::vector<const TypeInfo *> types(in.readCount());
    for (const TypeInfo *&type : types)
      type = readTypeNumber(in);
    return types;
  }

  static frontend::Shape readAxes(Cursor &in, unsigned size) {
    frontend::Shape numbers = in.readList(size);
    if (numbers.size() > kMaxAxes)
      in.fail("expected at most {0} axes, got {1}", kMaxAxes, numbers.size());
    return numbers;
  }

  void readTypes(Cursor &section) {
    std::vector<Cursor> entries = section.readTable(4);
    result.types.resize(entries.size());
    for (auto [in, type] : llvm::zip(entries, result.types))
      readType(in, type);
  }

  void readType(Cursor &in, TypeInfo &type) {
    uint64_t tag = in.readVarint();
    if (tag > uint64_t(TypeKind::I4) && tag != uint64_t(TypeKind::F8E5M3FNU))
      in.fail("expected a known kind of type, got kind {0}", tag);
    type.kind = static_cast<TypeKind>(tag);
    switch (type.kind) {
    case TypeKind::Pointer:
    case TypeKind::TensorView:
      // Only the multimem operations, which we lack, heed a pointer's kind.
      if (result.version >= 4)
        in.readVarint();
      type.inner = readTypeNumber(in);
      if (type.kind == TypeKind::Pointer)
        return;
      type.shape = readAxes(in, 8);
      type.strides = readAxes(in, 8);
      return;
    case TypeKind::Tile:
      type.inner = readTypeNumber(in);
      type.shape = readAxes(in, 8);
      return;
    case TypeKind::Function:
      type.parameters = readTypeNumbers(in);
      return;
    case TypeKind::PartitionView:
    case TypeKind::GatherScatterView:
    case TypeKind::StridedView:
      return readTiledView(in, type);
    default:
      return;
    }
  }

  void readTiledView(Cursor &in, TypeInfo &type) {
    bool hasFlagsFirst = result.version >= 3;
    bool hasPadding = hasFlagsFirst && (in.readVarint() & 1);
    type.shape = readAxes(in, 4);
    type.strides =
        type.kind == TypeKind::StridedView ? readAxes(in, 4) : type.shape;
    type.inner = readTypeNumber(in);
    if (type.kind == TypeKind::GatherScatterView)
      type.sparseAxis = in.readVarint();
    else
      type.order = readAxes(in, 4);
    if (hasFlagsFirst ? !hasPadding : !in.readVarint())
      return;
    unsigned padding = in.readByte();
    if (padding > unsigned(Padding::NegativeInfinity))
      in.fail("expected a known padding, got number {0}", padding);
    type.padding = static_cast<Padding>(padding);
  }

  void readDebug(Cursor &in) {
    size_t numFunctions = in.readCount(4);
    in.align(4);
    for (size_t i = 0; i < numFunctions; ++i)
      firstPlaces.push_back(in.readFixed(4));
    size_t numOperations = in.readCount(8);
    in.align(8);
    for (size_t i = 0; i < numOperations; ++i)
      placeNumbers.push_back(in.readFixed(8));
    for (Cursor &entry : in.readTable(4))
      result.places.push_back(readPlace(entry));
  }

  Place readPlace(Cursor &in) {
    enum : uint8_t { Location = 4, CallSite = 6 };
    Place place;
    uint8_t tag = in.readByte();
    if (tag == CallSite) {
      place.callee = in.readVarint();
      place.caller = in.readVarint();
    } else if (tag == Location) {
      in.readVarint();
      StringRef file = in.readEntry(strings, "strings");
      place.file = file.take_front(kMaxFileName).split('\0').first;
      place.line = in.readVarint();
      // The front ends count columns from zero.
      place.column = in.readVarint() + 1;
    }
    return place;
  }

  uint64_t takePlace() {
    return nextPlace < placeNumbers.size() ? placeNumbers[nextPlace++] : 0;
  }

  Function readFunction(Cursor &in) {
    enum : uint8_t { kIsEntry = 2, kHasHints = 4 };
    Function function;
    function.offset = in.getOffset();
    function.name = in.readEntry(strings, "strings");
    const TypeInfo *type = readTypeNumber(in);
    if (type->kind != TypeKind::Function)
      in.fail("expected a function's type");
    function.parameters = type->parameters;
    uint8_t flags = in.readByte();
    function.isEntry = flags & kIsEntry;
    uint64_t debug = in.readVarint() - 1;
    nextPlace = debug < firstPlaces.size() ? firstPlaces[debug] : SIZE_MAX;
    function.place = takePlace();
    if (function.isEntry && (result.version >= 5 || (flags & kHasHints)))
      readAttribute(in, 0);
    if (result.version >= 5)
      readAttribute(in, 0);
    Cursor code = in.take(in.readVarint());
    while (!code.getRest().empty())
      function.body.instructions.push_back(readInstruction(code, 0));
    return function;
  }

  void skipDictionary(Cursor &in, unsigned depth) {
    for (size_t count = in.readCount(); count > 0; --count) {
      in.readEntry(strings, "strings");
      readAttribute(in, depth + 1);
    }
  }

  uint64_t readFloatBits(Cursor &in) {
    TypeKind kind = readTypeNumber(in)->kind;
    bool isWide = kind >= TypeKind::F16 && kind <= TypeKind::F64;
    return isWide ? in.readSignedVarint() : in.readByte();
  }

  /// Reads flags, and the two numbers that they say are there.
  static void readPair(Cursor &in, AttributeInfo &attribute) {
    uint8_t flags = in.readByte();
    if (flags & 1)
      attribute.least = in.readSignedVarint();
    if (flags & 2)
      attribute.most = in.readSignedVarint();
  }

  AttributeInfo readAttribute(Cursor &in, unsigned depth) {
    enum : uint8_t {
      Integer = 1,
      Float,
      Bool,
      Type,
      String,
      Array,
      Elements,
      DivBy,
      SameElements,
      Dictionary,
      Hints,
      Bounded
    };
    if (depth > kMaxNesting)
      in.fail("expected attributes nested at most {0} deep", kMaxNesting);
    AttributeInfo attribute;
    switch (uint64_t tag = in.readVarint()) {
    case Integer:
    case Float:
    case Bool:
      if (tag == Integer)
        readTypeNumber(in);
      attribute.kind = AttributeInfo::Number;
      attribute.bits = tag == Float ? readFloatBits(in) : in.readVarint();
      break;
    case Elements:
      readTypeNumber(in);
      [[fallthrough]];
    case Type:
    case String:
      in.readVarint();
      break;
    case Array:
      for (size_t count = in.readCount(); count > 0; --count)
        readAttribute(in, depth + 1);
      break;
    case DivBy:
      attribute.bits = in.readVarint();
      readPair(in, attribute);
      // With either number, it holds of only some elements.
      if (!attribute.least && !attribute.most)
        attribute.kind = AttributeInfo::DivisibleBy;
      break;
    case SameElements:
      in.readList(8);
      break;
    case Dictionary:
    case Hints:
      skipDictionary(in, depth);
      break;
    case Bounded:
      attribute.kind = AttributeInfo::Bounded;
      readPair(in, attribute);
      break;
    default:
      in.fail("expected a known kind of attribute, got kind {0}", tag);
    }
    return attribute;
  }

  Instruction readInstruction(Cursor &in, unsigned depth) {
    Instruction instruction = {};
    instruction.offset = in.getOffset();
    instruction.place = takePlace();
    uint64_t opcode = in.readVarint();
    if (getFields(opcode).empty())
      throw ImportError(llvm::formatv("invalid Tile IR at offset {0}: expected "
                                      "a known operation, got opcode {1}",
                                      instruction.offset, opcode),
                        result.getPositions(instruction.place));
    instruction.opcode = static_cast<Opcode>(opcode);
    for (StringRef field : llvm::split(getFields(opcode), ' ')) {
      char kind = field.front();
      if (kind == 'v' || kind == 'V')
        instruction.operands.emplace_back();
      if (kind == 'e' || kind == 'i')
        instruction.numbers.emplace_back();
      unsigned digit = field.back() - '0';
      if (field.size() == 1 || (field[1] == '?' ? instruction.hasFlag(digit)
                                                : result.version >= digit))
        readField(in, kind, instruction, depth);
    }
    return instruction;
  }

  void readField(Cursor &in, char kind, Instruction &instruction,
                 unsigned depth) {
    bool isCounted = StringRef("TVAr").contains(kind);
    for (size_t count = isCounted ? in.readCount() : 1; count > 0; --count) {
      switch (llvm::toLower(kind)) {
      case 't':
        instruction.results.push_back(readTypeNumber(in));
        break;
      case 'v':
        instruction.operands.back().push_back(in.readVarint());
        break;
      case 'f':
        instruction.flags = in.readVarint();
        break;
      case 'e':
      case 'i':
        instruction.numbers.back() = in.readVarint();
        break;
      case 'c':
        instruction.text = in.readEntry(constants, "constants");
        break;
      case 's':
        instruction.text = in.readEntry(strings, "strings");
        break;
      case 'h':
        skipDictionary(in, 0);
        break;
      case 'a':
        instruction.attributes.push_back(readAttribute(in, 0));
        break;
      case 'p':
      case 'b':
        instruction.list = readAxes(in, kind == 'p' ? 4 : 1);
        break;
      default:
        instruction.regions.push_back(readRegion(in, depth + 1));
      }
    }
  }

  Body readRegion(Cursor &in, unsigned depth) {
    if (depth > kMaxNesting)
      in.fail("expected regions nested at most {0} deep", kMaxNesting);
    Body body;
    uint64_t numBlocks = in.readVarint();
    if (numBlocks > 1)
      in.fail("expected a region of one block, got {0}", numBlocks);
    if (numBlocks == 0)
      return body;
    body.arguments = readTypeNumbers(in);
    for (size_t count = in.readCount(); count > 0; --count)
      body.instructions.push_back(readInstruction(in, depth));
    return body;
  }

  Bytecode &result;
  std::vector<StringRef> strings, constants;
  /// Each function has a run of `placeNumbers`: its own, then one for each of
  /// its operations.
  std::vector<uint64_t> firstPlaces, placeNumbers;
  size_t nextPlace = 0;
};
} // namespace

Bytecode::Bytecode(StringRef bytes) { Reader(*this).read(bytes); }

std::vector<frontend::SourcePosition>
Bytecode::getPositions(uint64_t place) const {
  std::vector<frontend::SourcePosition> positions;
  SmallVector<uint64_t> waiting = {place};
  // Places may refer to one another in a circle.
  for (size_t step = 0; step < 2 * kMaxCalls && !waiting.empty(); ++step) {
    uint64_t number = waiting.pop_back_val();
    if (number == 0 || number >= places.size())
      continue;
    const Place &next = places[number];
    if (next.line)
      positions.push_back({next.file.str(), next.line, next.column});
    else
      waiting.append({next.caller, next.callee});
  }
  return positions;
}
