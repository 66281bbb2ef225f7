//===- Importer.h - From one entry point to a kernel ------------*- C++ -*-===//
//
// Operations go through the typed builder, or have their types checked first,
// so that nothing in a file can build invalid IR. All of these functions throw
// `frontend::Error`.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_FRONTEND_TILEIR_IMPORTER_H
#define TILE_LIB_FRONTEND_TILEIR_IMPORTER_H

#include "Elements.h"

#include "llvm/ADT/IntEqClasses.h"

namespace mlir::tile::tileir {

/// What stands for one of the bytecode's values.
struct Item {
  const TypeInfo *type = nullptr;
  /// Numbers or, in a tile of pointers, their distances from `array`.
  std::optional<frontend::Tile> tile = std::nullopt;
  /// A view or, as a view of rank 0, a pointer.
  std::optional<frontend::Array> array = std::nullopt;
  /// For a pointer, view or token: its number in `Importer::groups`.
  std::optional<unsigned> group = std::nullopt;
  /// Which of the entry point's parameters it is, but for assumptions.
  std::optional<unsigned> parameter = std::nullopt;
  /// What a pointer to a list of arrays, or a view of one, would read.
  std::optional<frontend::Tile> table = std::nullopt;
  /// Whether it points to the lock that version 13.1 takes around a print.
  bool isPrintLock = false;
};
using Items = std::vector<Item>;

/// How a run of instructions ends.
struct Outcome {
  enum Exit : uint8_t { Yield, Continue, Break, Return };

  bool may(Exit exit) const { return exits >> exit & 1; }

  /// A bit for each way out that may be taken.
  unsigned exits = 0;
  /// The one that is taken, if there are several.
  std::optional<frontend::Tile> taken = std::nullopt;
  /// The values that are yielded, carried on, and broken with. Where a loop's
  /// results have the types of its carried values, the last two share a place.
  std::array<std::optional<Items>, 3> values = {};
};

class Importer {
public:
  Importer(const Bytecode &bytecode, const Function &function);

  /// Returns the text of a module. Throws `ImportError`.
  std::string run(const Signature &signature);

private:
  using Tile = frontend::Tile;
  using Array = frontend::Array;
  using DType = frontend::DType;

  // In Importer.cpp.
  void enter(const Instruction &instruction);
  /// Gives the results of an instruction that has no way out of its block.
  Items import(const Instruction &op);
  const Item &getValue(uint64_t number) const;
  /// The operand in a field, which must be there.
  const Item &getOperand(const Instruction &op, unsigned field) const;
  Items getOperands(const Instruction &op, unsigned field) const;
  Tile getNumbers(const Item &item) const;
  Tile getNumbers(const Instruction &op, unsigned field) const;
  /// A field of enumerators, of which there are `count`.
  static unsigned getChoice(const Instruction &op, unsigned field,
                            unsigned count);
  static bool isSigned(const Instruction &op, unsigned field) {
    return getChoice(op, field, 2);
  }
  static const TypeInfo &getResultType(const Instruction &op);
  static bool holdsPointers(const TypeInfo &type);
  /// The numbers of a tile or a view, or those that its pointers point to.
  static const Element &getElement(const TypeInfo &type);
  /// Checks that `item` can be of `type`, and makes it so.
  Item conform(Item item, const TypeInfo &type);
  /// Adds values to those that operands can name.
  void define(const Items &items, ArrayRef<const TypeInfo *> types);
  /// Converts an integer, and keeps any `index` that it is known to be.
  Tile resize(const Tile &x, DType dtype);

  // In Parameters.cpp.
  void addParameters(const Signature &signature);
  Item addPointer(const std::string &name, const TypeInfo &type);
  Items addView(const std::string &name, DType dtype, unsigned rank,
                DType indexType);
  Items addList(const std::string &name, const PointerParameter &list);
  Item importIntToPtr(const Tile &number, const TypeInfo &type);
  Item followAddress(const Tile &address, const TypeInfo &type);
  Item findInLists(const Tile &number, const TypeInfo &type);
  void noteStrides(const Item &base, ArrayRef<int64_t> strides);
  std::optional<unsigned> unite(std::optional<unsigned> first,
                                std::optional<unsigned> second);
  void stateSeparation();

  // In ControlFlow.cpp.
  Outcome importBody(const Body &body, const Items &arguments);
  Outcome importSequence(ArrayRef<Instruction> ops);
  Outcome importTerminator(const Instruction &op);
  Outcome importIf(const Instruction &op, ArrayRef<Instruction> rest);
  Outcome resume(Outcome outcome, const Instruction &op,
                 ArrayRef<Instruction> rest);
  Outcome branch(const Tile &condition, function_ref<Outcome()> then,
                 function_ref<Outcome()> otherwise);
  Items importFor(const Instruction &op);
  Items importLoop(const Instruction &op);
  std::optional<Tile> importPlainCombination(const Instruction &op);
  Items importCombination(const Instruction &op);
  Items startCarrying(Items initial, ArrayRef<const TypeInfo *> types);
  frontend::Variables finishCarrying(const Items &carried, const Items &next);
  Item makeStandIn(const TypeInfo &type);

  // In Arithmetic.cpp.
  std::optional<Tile> importElementwise(const Instruction &op);
  template <typename Op>
  Tile apply(const Instruction &op);
  template <typename SignedOp, typename UnsignedOp>
  Tile applyBySign(const Instruction &op);
  template <typename Op>
  Tile applyRounded(const Instruction &op, frontend::Binary kind);
  SmallVector<Value> getArithmeticOperands(const Instruction &op,
                                           const TypeInfo &type);
  static frontend::Rounding getRounding(const Instruction &op, unsigned field);
  Tile importFma(const Instruction &op);
  Tile importDivision(const Instruction &op);
  Tile importComparison(const Instruction &op);
  Tile importConversion(const Instruction &op);
  Tile importFloatToInteger(const Instruction &op);
  Tile getIntegers(const Instruction &op, bool isSigned);
  Tile importProduct(const Instruction &op);
  Tile importScaledProduct(const Instruction &op);

  // In Shapes.cpp.
  TypedAttr makeNumber(const Element &element, uint64_t bits);
  Tile importConstant(const Instruction &op);
  Item importRearrangement(const Instruction &op);
  Item importSelect(const Instruction &op);
  Tile importPack(const Instruction &op);
  Tile importUnpack(const Instruction &op);
  /// The numbers of a tile, or the distances of its pointers.
  Tile getContent(const Item &item);
  /// Like `model`, but with other numbers or distances.
  Item withContent(const Item &model, const Tile &content);

  // In Memory.cpp.
  Array makeArray(Value base, DType dtype, ValueRange extents = {},
                  ValueRange strides = {});
  const Array &getArray(const Item &item) const;
  Value getBase(const Item &pointer);
  Item importAssumption(const Instruction &op);
  Item importOffset(const Instruction &op);
  Item makeTensorView(const Instruction &op);
  Item makeTiledView(const Instruction &op);
  Items importViewShape(const Instruction &op);
  Item makeToken(const Item &memory, const Instruction &op);
  static frontend::Ordering getOrdering(const Instruction &op);
  frontend::TileAccess getTileAccess(const Item &view, const Instruction &op,
                                     unsigned indexField);
  frontend::ElementAccess getRowsAccess(const Item &view, const Instruction &op,
                                        unsigned indexField);
  frontend::ElementAccess getPointerAccess(const Instruction &op,
                                           unsigned maskField);
  Tile getPadding(const TypeInfo &view);
  Tile loadView(const Instruction &op);
  void storeView(const Instruction &op);
  Tile update(const Instruction &op, frontend::ElementAccess access,
              const Tile &value);
  Items importAccess(const Instruction &op);

  const Bytecode &bytecode;
  const Function &function;
  frontend::KernelBuilder b;
  frontend::State &state;
  Items values;
  std::optional<ForeignLaunch> foreignLaunch;
  /// Whether a list of arrays is passed as views.
  bool hasLists = false;
  const Instruction *current = nullptr;
  /// How many runs of instructions are being imported inside each other.
  unsigned depth = 0;
  /// Where a `break` puts its values in an `Outcome`.
  Outcome::Exit breakPlace = Outcome::Break;
  /// Counts the elements of constants, since one may be used many times.
  int64_t constantElements = 0;

  /// Pointers that may reach the same memory are in one class, with the tokens
  /// that order their accesses.
  llvm::IntEqClasses groups;
  unsigned numGroups = 0;
  /// A pointer for each of the kernel's pointers and views.
  Items roots;
  /// For each of the entry point's parameters: whether it is an extent or a
  /// stride of a view, and whether any operation names it.
  std::vector<bool> isPartOfView, isUsed;
};

} // namespace mlir::tile::tileir

#endif // TILE_LIB_FRONTEND_TILEIR_IMPORTER_H
