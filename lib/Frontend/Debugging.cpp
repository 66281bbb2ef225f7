//===- Debugging.cpp - Printing and assertions ----------------------------===//

#include "State.h"

#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;

/// Converts `x` to what the conversion `letter` takes, and corrects the letter
/// for its signedness.
static Tile prepare(KernelBuilder &b, const Operand &x, char &letter) {
  DType dtype =
      std::holds_alternative<double>(x) ? DType::Float64 : getDType(x);
  if (letter == 'v')
    letter = isFloat(dtype) ? 'f' : 'd';
  if (StringRef("eEfFgGaA").contains(letter))
    return astype(b, x, DType::Float64);
  if (!StringRef("diuoxX").contains(letter))
    valueError(
        "expected one of %d, %i, %u, %o, %x, %e, %f, %g and %a, got %{0}",
        letter);
  if (isFloat(dtype))
    typeError("expected an integer for %{0}, got {1}", letter, dtype);
  if (!isSigned(dtype) && (letter == 'd' || letter == 'i'))
    letter = 'u';
  return astype(b, x, dtype == DType::Bool ? DType::UInt8 : dtype);
}

static void checkText(StringRef text) {
  if (text.contains('\0'))
    valueError("expected a text without null characters");
}

void frontend::print(KernelBuilder &b, std::string_view format,
                     const Operands &values) {
  checkText(format);
  const llvm::Regex valid(R"(^[-+ #0]*[0-9]{0,3}(\.[0-9]{0,3})?$)");
  State &state = b.getState();
  std::string checked;
  SmallVector<Value> operands;
  for (StringRef rest = format; !rest.empty();) {
    checked += rest.front();
    bool isConversion = rest.front() == '%';
    rest = rest.drop_front();
    if (!isConversion)
      continue;
    if (rest.consume_front("%")) {
      checked += '%';
      continue;
    }
    StringRef modifiers =
        rest.take_front(rest.find_first_not_of("-+ #0123456789."));
    // A value's own type says how long it is.
    rest = rest.drop_front(modifiers.size()).ltrim("hlLjzt");
    if (rest.empty() || !valid.match(modifiers))
      valueError("the format '{0}' has an invalid conversion", format);
    if (operands.size() == values.size())
      typeError("the format '{0}' has more conversions than its {1} values",
                format, values.size());
    char letter = rest.front();
    rest = rest.drop_front();
    operands.push_back(state.get(prepare(b, values[operands.size()], letter)));
    checked += modifiers.str() + letter;
  }
  if (operands.size() != values.size())
    typeError("expected {0} values for the format '{1}', got {2}",
              operands.size(), format, values.size());
  PrintOp::create(state.ir, checked, operands);
}

void frontend::assertTrue(KernelBuilder &b, const Operand &condition,
                          const std::string &message) {
  checkText(message);
  if (getDType(condition) != DType::Bool)
    typeError("expected a condition of bool, got {0}", getDType(condition));
  State &state = b.getState();
  AssertOp::create(state.ir, state.get(toTile(b, condition)), message);
}
