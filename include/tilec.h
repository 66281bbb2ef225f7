//===- tilec.h - The C++ kernel language ------------------------*- C++ -*-===//
//
// Needs C++20, and no header of LLVM's. See docs/cpp.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILEC_H
#define TILEC_H

#include "tile/Language/ControlFlow.h"
#include "tile/Language/Cooperation.h"
#include "tile/Language/Elementwise.h"
#include "tile/Language/Kernel.h"
#include "tile/Language/Memory.h"
#include "tile/Language/Reductions.h"
#include "tile/Language/Shapes.h"

#endif // TILEC_H
