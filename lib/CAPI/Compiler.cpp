//===- Compiler.cpp - The compiler's C interface --------------------------===//

#include "tile/Compiler/Compiler.h"
#include "tile-c/Dialects.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Target/CPU/ObjectLoader.h"

#include "mlir/CAPI/Registration.h"
#include "llvm/ADT/StringSwitch.h"

#include <mutex>

using namespace mlir;
using namespace mlir::tile;

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Tile, tile, TileDialect)

struct TileArtifact {
  std::string bytes;
  std::once_flag linking = {};
  std::unique_ptr<ObjectLoader> linked = nullptr;
};

static_assert(TILE_SEVERITY_ERROR == int(Message::Severity::Error) &&
              TILE_SEVERITY_WARNING == int(Message::Severity::Warning) &&
              TILE_SEVERITY_REMARK == int(Message::Severity::Remark));

static llvm::Expected<CompileOptions> parseOptions(const char *const *words) {
  CompileOptions options;
  std::string emit;
  for (; words && *words; ++words) {
    auto [key, value] = StringRef(*words).split('=');
    std::string *field = llvm::StringSwitch<std::string *>(key)
                             .Case("target", &options.target)
                             .Case("emit", &emit)
                             .Case("cpu", &options.cpu)
                             .Case("triple", &options.triple)
                             .Case("name", &options.name)
                             .Case("omp-runtime", &options.ompRuntime)
                             .Default(nullptr);
    if (!field || value.empty())
      return llvm::createStringError(
          "expected a value for target, emit, cpu, triple, name or "
          "omp-runtime, got '" +
          Twine(*words) + "'");
    *field = value;
  }
  if (emit.empty())
    emit = options.target == "cpu" ? "obj" : "ptx";
  std::optional<OutputKind> output = parseOutputKind(emit);
  if (!output)
    return llvm::createStringError(
        "expected to emit ptx, cubin, obj, asm, llvm, header, bundle, "
        "bundle-header or mlir, got '" +
        emit + "'");
  options.output = *output;
  return options;
}

using Compilation = function_ref<std::optional<std::string>(
    const CompileOptions &, const MessageHandler &)>;

static TileStatus runCompilation(bool hasInput, const char *const *words,
                                 TileMessageHandler handler, void *userData,
                                 TileArtifact **artifact,
                                 Compilation compilation) {
  auto report = [&](const Message &message) {
    TileMessage plain = {static_cast<TileSeverity>(message.severity),
                         message.text.c_str(), nullptr, 0, 0};
    if (!message.positions.empty()) {
      const frontend::SourcePosition &place = message.positions.front();
      plain.file = place.file.c_str();
      plain.line = place.line;
      plain.column = place.column;
    }
    if (handler)
      handler(&plain, userData);
  };
  auto reject = [&](std::string text) {
    report({Message::Severity::Error, std::move(text), {}});
    return TILE_ERROR_INVALID_ARGUMENT;
  };
  if (artifact)
    *artifact = nullptr;
  if (!hasInput || !artifact)
    return reject("expected a program and a place for the artifact, got null");
  try {
    llvm::Expected<CompileOptions> options = parseOptions(words);
    if (!options)
      return reject(toString(options.takeError()));
    std::optional<std::string> bytes = compilation(*options, report);
    if (!bytes)
      return TILE_ERROR_INVALID_ARGUMENT;
    *artifact = new TileArtifact{std::move(*bytes)};
    return TILE_SUCCESS;
  } catch (const std::bad_alloc &) {
    report({Message::Severity::Error, "out of memory", {}});
    return TILE_ERROR_OUT_OF_MEMORY;
  }
}

TileStatus tileCompile(const TileSource *sources, size_t numSources,
                       const char *const *options, TileMessageHandler handler,
                       void *userData, TileArtifact **artifact) {
  ArrayRef<TileSource> given(sources, sources ? numSources : 0);
  bool hasInput = sources && llvm::all_of(given, [](const TileSource &source) {
                    return source.text;
                  });
  return runCompilation(
      hasInput, options, handler, userData, artifact,
      [&](const CompileOptions &parsed, const MessageHandler &report) {
        std::vector<Source> copies;
        for (const TileSource &source : given)
          copies.push_back({source.name ? source.name : "source",
                            {source.text, source.size}});
        return compile(copies, parsed, report);
      });
}

TileStatus tileCompileModule(MlirModule module, const char *const *options,
                             TileMessageHandler handler, void *userData,
                             TileArtifact **artifact) {
  return runCompilation(
      !mlirModuleIsNull(module), options, handler, userData, artifact,
      [&](const CompileOptions &parsed, const MessageHandler &report) {
        return compile(unwrap(module), parsed, report);
      });
}

const char *tileArtifactGetData(const TileArtifact *artifact) {
  return artifact ? artifact->bytes.c_str() : nullptr;
}

size_t tileArtifactGetSize(const TileArtifact *artifact) {
  return artifact ? artifact->bytes.size() : 0;
}

void *tileArtifactLookup(const char *name, void *artifact) {
  auto *object = static_cast<TileArtifact *>(artifact);
  if (!object || !name)
    return nullptr;
  std::call_once(object->linking, [&] {
    object->linked =
        expectedToOptional(ObjectLoader::load(object->bytes)).value_or(nullptr);
  });
  return object->linked ? object->linked->lookup(name) : nullptr;
}

void tileArtifactDestroy(TileArtifact *artifact) { delete artifact; }
