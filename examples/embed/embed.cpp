// A compiler for formulas in x, such as "x * x + exp(-x) / 2". It builds a tile
// kernel that applies one to an array, runs that, and checks it on the host.

#include "tile/Compiler/Compiler.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Target/CPU/ObjectLoader.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <charconv>
#include <cmath>
#include <iostream>

using namespace mlir;

constexpr int64_t kTileSize = 1024;

/// Part of a formula: its tile in the kernel, and its meaning on the host.
struct Term {
  Value tile;
  std::function<float(float)> evaluate;
};

class Parser {
public:
  Parser(StringRef text, ImplicitLocOpBuilder &builder, Value x)
      : text(text), rest(text), builder(builder), x(x) {}

  Term parse() {
    Term formula = parseSum();
    if (!rest.ltrim().empty())
      fail("an operator");
    return formula;
  }

private:
  Term parseSum() {
    for (Term sum = parseProduct();;) {
      if (accept("+"))
        sum = combine<arith::AddFOp>(sum, parseProduct(), std::plus());
      else if (accept("-"))
        sum = combine<arith::SubFOp>(sum, parseProduct(), std::minus());
      else
        return sum;
    }
  }

  Term parseProduct() {
    for (Term product = parseFactor();;) {
      if (accept("*"))
        product =
            combine<arith::MulFOp>(product, parseFactor(), std::multiplies());
      else if (accept("/"))
        product =
            combine<arith::DivFOp>(product, parseFactor(), std::divides());
      else
        return product;
    }
  }

  Term parseFactor() {
    if (accept("x"))
      return {x, std::identity()};
    if (accept("-"))
      return apply<arith::NegFOp>(parseFactor(), std::negate());
    if (accept("exp"))
      return apply<math::ExpOp>(parseFactor(), expf);
    if (accept("sqrt"))
      return apply<math::SqrtOp>(parseFactor(), sqrtf);
    if (accept("(")) {
      Term inner = parseSum();
      if (!accept(")"))
        fail("')'");
      return inner;
    }
    float number = 0;
    auto [end, error] = std::from_chars(rest.begin(), rest.end(), number);
    if (error != std::errc())
      fail("x, a number or a function");
    rest = rest.drop_front(end - rest.begin());
    auto splat = DenseElementsAttr::get(cast<ShapedType>(x.getType()), number);
    return {arith::ConstantOp::create(builder, splat),
            [number](float) { return number; }};
  }

  template <typename Op>
  Term apply(Term operand, std::function<float(float)> function) {
    return {Op::create(builder, operand.tile),
            [=](float at) { return function(operand.evaluate(at)); }};
  }

  template <typename Op>
  Term combine(Term left, Term right,
               std::function<float(float, float)> function) {
    return {Op::create(builder, left.tile, right.tile), [=](float at) {
              return function(left.evaluate(at), right.evaluate(at));
            }};
  }

  bool accept(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  [[noreturn]] void fail(const std::string &expected) {
    throw std::runtime_error("column " +
                             std::to_string(text.size() - rest.size() + 1) +
                             ": expected " + expected);
  }

  StringRef text, rest;
  ImplicitLocOpBuilder &builder;
  Value x;
};

/// Adds a kernel for `out = formula(in)` to `module`.
static Term buildKernel(ModuleOp module, StringRef formula) {
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  Type f32 = builder.getF32Type();
  Type view =
      tile::ViewType::get(module.getContext(), {ShapedType::kDynamic}, f32);
  auto kernel =
      tile::KernelOp::create(builder, "formula", TypeRange{view, view});
  builder.setInsertionPointToStart(&kernel.front());

  Value block = tile::BlockIdOp::create(builder, 0);
  Value start = arith::MulIOp::create(
      builder, block, arith::ConstantIndexOp::create(builder, kTileSize));
  Value x =
      tile::LoadOp::create(builder, RankedTensorType::get({kTileSize}, f32),
                           kernel.getArgument(0), start, /*padding=*/nullptr);
  Term result = Parser(formula, builder, x).parse();
  tile::StoreOp::create(builder, result.tile, kernel.getArgument(1), start);
  tile::ReturnOp::create(builder);
  return result;
}

static void require(const tile::runtime::Outcome &outcome) {
  if (outcome.failed())
    throw std::runtime_error(outcome.message);
}

int main(int argc, char **argv) try {
  const char *formula = argc > 1 ? argv[1] : "x * x + exp(-x) / 2";
  MLIRContext context;
  context
      .loadDialect<tile::TileDialect, arith::ArithDialect, math::MathDialect>();
  OwningOpRef<ModuleOp> module =
      ModuleOp::create(FileLineColLoc::get(&context, "formula", 1, 1));
  Term reference = buildKernel(*module, formula);

  std::optional<std::string> object = tile::compile(
      *module, {.target = "cpu"}, [](const tile::Message &message) {
        if (message.severity != tile::Message::Severity::Remark)
          std::cerr << message.str() << "\n";
      });
  if (!object)
    return 1;

  constexpr int64_t kLength = 100'000;
  std::vector<float> in(kLength), out(kLength);
  for (int64_t i = 0; i < kLength; ++i)
    in[i] = float(i + 1) / kLength;
  // A view is its address, its extent and its stride.
  int64_t slots[] = {intptr_t(in.data()),  kLength, 1,
                     intptr_t(out.data()), kLength, 1};
  std::unique_ptr<tile::runtime::Module> code;
  require(tile::loadObjectModule(*object, code));
  require(
      code->launch(0, {(kLength + kTileSize - 1) / kTileSize, 1, 1}, slots));

  int64_t wrong = 0;
  for (auto [x, got] : llvm::zip(in, out)) {
    float expected = reference.evaluate(x);
    bool isSame = got == expected || (std::isnan(got) && std::isnan(expected));
    wrong += !isSame &&
             !(std::abs(got - expected) <= 1e-5 * (1 + std::abs(expected)));
  }
  std::cout << formula << ": " << wrong << " of " << kLength
            << " elements are wrong\n";
  return wrong != 0;
} catch (const std::runtime_error &error) {
  std::cerr << "error: " << error.what() << "\n";
  return 1;
}
