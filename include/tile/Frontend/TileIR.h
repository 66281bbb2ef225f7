//===- TileIR.h - Importing NVIDIA's Tile IR --------------------*- C++ -*-===//

#ifndef TILE_FRONTEND_TILEIR_H
#define TILE_FRONTEND_TILEIR_H

#include "tile/Frontend/Types.h"

namespace mlir::tile::tileir {

/// Bytecode that is damaged or too new, or that uses what we lack.
class ImportError : public std::runtime_error {
public:
  ImportError(const std::string &message,
              std::vector<frontend::SourcePosition> positions = {})
      : runtime_error(message), positions(std::move(positions)) {}

  /// The place in the kernel's source, then the calls that led to it.
  std::vector<frontend::SourcePosition> positions;
};

/// An entry point's parameters are pointers and scalars. This says what one of
/// its pointers, with the integers that follow it, is to be passed as.
struct PointerParameter {
  /// That of a view, which stands for a pointer, extents and strides.
  unsigned rank = 0;
  /// If given, that many such views stand for a pointer to a list of arrays,
  /// and the list's length.
  std::optional<unsigned> listLength = std::nullopt;
  /// What the arrays of a list hold.
  frontend::DType listElement = frontend::DType::Float32;
};

/// We read the versions from 13.1 to this one.
inline constexpr unsigned kMajorVersion = 13, kNewestVersion = 5;

/// Whether `bytes` start with Tile IR's magic number.
bool isTileIR(std::string_view bytes);

/// Makes views of the arrays that an entry point's mangled name lists. If it
/// has no such name, it keeps its parameters.
struct ByName {};

/// Keeps the parameters, for a GPU on which NVIDIA's launcher will run the
/// code.
struct ForeignLaunch {
  /// Whether the kernel may start before the one before it has ended, and our
  /// code for that GPU would not wait.
  bool cannotWait = false;
};

/// How kernels are to be called. A vector has an item for each pointer.
using Signature =
    std::variant<ByName, ForeignLaunch, std::vector<PointerParameter>>;

/// Gives the text of a module for each entry point, or throws `ImportError`.
std::vector<std::string> importKernels(std::string_view bytes,
                                       const Signature &signature = ByName());

} // namespace mlir::tile::tileir

#endif // TILE_FRONTEND_TILEIR_H
