//===- GpuModel.cpp - The GPU's approximate instructions, at their worst --===//
//
// Each model returns one of the two floats furthest from the true result that
// the PTX manual's bound allows, so a real GPU can only do better.
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/ADT/StringSwitch.h"

#include <bit>
#include <cmath>

namespace mlir::tile::test {

static float flush(float x) {
  return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x;
}

static double getUlp(double x) {
  return std::ldexp(1, std::max(std::ilogb(x), -126) - 23);
}

/// The float furthest from `exact` within `error`, on a side that `x` picks.
static float perturb(float x, double exact, double error) {
  float nearest = exact;
  if (!std::isfinite(nearest) || nearest == 0)
    return nearest;
  bool up = (std::bit_cast<uint32_t>(x) * 0x9E3779B1U) >> 31;
  float far = up ? exact + error : exact - error;
  return std::abs(far - exact) > error ? std::nextafter(far, nearest) : far;
}

static float ex2(float x) {
  double exact = std::exp2(double(x));
  float nearest = exact;
  // The manual lists 1 as the result for zero.
  return x == 0 ? 1 : std::max(perturb(x, nearest, 2 * getUlp(exact)), 0.0F);
}

static float rcp(float x) { return perturb(x, 1.0 / x, getUlp(1.0 / x)); }

static float rsqrt(float x) {
  double exact = 1 / std::sqrt(double(x));
  return perturb(x, exact, exact * std::exp2(-22.9));
}

static float sqrt(float x) {
  double exact = std::sqrt(double(x));
  return perturb(x, exact, exact * 0x1p-23);
}

static float lg2(float x) {
  double exact = std::log2(double(x));
  return perturb(x, exact, std::max(1.0, std::abs(exact)) * 0x1p-22);
}

static float sin(float x) {
  return perturb(x, std::sin(double(x)), std::exp2(-20.5));
}

static float cos(float x) {
  return perturb(x, std::cos(double(x)), std::exp2(-20.5));
}

static float tanh(float x) {
  double exact = std::tanh(double(x));
  return perturb(x, exact, std::abs(exact) * 0x1p-11);
}

static float saturate(float x) { return x > 0 ? std::min(x, 1.0F) : 0; }

template <float (*Model)(float)>
static float flushing(float x) {
  return flush(Model(flush(x)));
}

float (*findGpuModel(StringRef intrinsic))(float) {
  return llvm::StringSwitch<float (*)(float)>(intrinsic)
      .Case("llvm.nvvm.cos.approx.ftz.f", flushing<cos>)
      .Case("llvm.nvvm.ex2.approx.f32", ex2)
      .Case("llvm.nvvm.ex2.approx.ftz.f32", flushing<ex2>)
      .Case("llvm.nvvm.lg2.approx.ftz.f", flushing<lg2>)
      .Case("llvm.nvvm.rcp.approx.ftz.f", flushing<rcp>)
      .Case("llvm.nvvm.rsqrt.approx.f", rsqrt)
      .Case("llvm.nvvm.rsqrt.approx.ftz.f", flushing<rsqrt>)
      .Case("llvm.nvvm.saturate.f", saturate)
      .Case("llvm.nvvm.sin.approx.ftz.f", flushing<sin>)
      .Case("llvm.nvvm.sqrt.approx.ftz.f", flushing<sqrt>)
      .Case("llvm.tanh.f32", tanh)
      .Default(nullptr);
}

} // namespace mlir::tile::test
