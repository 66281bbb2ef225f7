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

/// Whether `bytes` start with Tile IR's magic number.
bool isTileIR(std::string_view bytes);

/// What becomes of an entry point's parameters.
enum class Parameters : uint8_t {
  /// The arrays that its mangled name lists, if it has one, become views.
  ByName,
  /// They stay as they are.
  Flat,
};

/// That, or what each of its pointers is to be passed as.
using Signature = std::variant<Parameters, std::vector<PointerParameter>>;

/// Gives the text of a module for each entry point, or throws `ImportError`.
std::vector<std::string>
importKernels(std::string_view bytes,
              const Signature &signature = Parameters::ByName);

} // namespace mlir::tile::tileir

#endif // TILE_FRONTEND_TILEIR_H
