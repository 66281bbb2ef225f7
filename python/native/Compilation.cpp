//===- Compilation.cpp - From a traced kernel to an artifact --------------===//

#include "Compilation.h"
#include "tile/Compiler/Compiler.h"
#include "tile/Compiler/Registration.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::python;

static Remark toRemark(const Message &message) {
  Remark remark = {message.text, {}};
  for (const frontend::SourcePosition &position : message.positions)
    remark.second.emplace_back(position.file, position.line, position.column);
  return remark;
}

Program::Program(const std::string &text)
    : context(MLIRContext::Threading::DISABLED) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
      remarks.push_back(toRemark(toMessage(diagnostic)));
    else if (!firstError)
      firstError = toRemark(toMessage(diagnostic));
  });
  module = parseSourceString<ModuleOp>(text, &context);
  require(success(module && !module->getBody()->empty()),
          LaunchError::Compiler);
}

void Program::require(LogicalResult result, LaunchError::Kind kind) {
  std::optional<Remark> error = std::exchange(firstError, std::nullopt);
  if (succeeded(result))
    return;
  auto [message, places] = error.value_or(Remark("the kernel is invalid", {}));
  throw LaunchError(kind, message, places);
}

static void recordStage(const PassExecutionAction &action,
                        Compilation &result) {
  // A pass with no flag only runs nested passes, which have been recorded.
  StringRef name = action.getPass().getArgument();
  if (name.empty())
    return;
  Operation *root = action.getOp();
  while (root->getParentOp())
    root = root->getParentOp();
  std::string text;
  llvm::raw_string_ostream(text) << *root;
  if (result.stages.empty() || result.stages.back().second != text)
    result.stages.emplace_back(name, std::move(text));
}

Compilation python::compileKernel(const std::string &text,
                                  const std::vector<std::string> &facts,
                                  const std::string &target,
                                  const std::string &ompRuntime, bool explain) {
  Compilation result;
  Program program(text);
  MLIRContext *context = program.getModule().getContext();
  program.require(
      success(facts.empty() ||
              facts.size() == program.getKernel().getNumArguments()),
      LaunchError::Compiler);
  for (auto [index, spelling] : llvm::enumerate(facts)) {
    if (spelling.empty())
      continue;
    auto parsed =
        dyn_cast_or_null<FactsAttr>(parseAttribute(spelling, context));
    program.require(success(bool(parsed)), LaunchError::Compiler);
    program.getKernel().setFacts(index, parsed);
  }
  if (explain)
    context->registerActionHandler(
        [&](function_ref<void()> run, const tracing::Action &action) {
          run();
          if (const auto *pass = dyn_cast<PassExecutionAction>(&action))
            recordStage(*pass, result);
        });

  CompileOptions options;
  auto [kind, processor] = StringRef(target).split(':');
  options.target = kind;
  if (!processor.empty())
    options.cpu = processor;
  options.variants = false;
  options.ompRuntime = ompRuntime;
  options.output = kind != "cpu" ? OutputKind::Ptx
                   : explain     ? OutputKind::Assembly
                                 : OutputKind::Object;
  FailureOr<std::string> artifact = compile(program.getModule(), options);
  program.require(artifact, LaunchError::Compiler);
  result.artifact = std::move(*artifact);
  result.remarks = std::move(program.remarks);
  return result;
}

std::string python::compileAhead(const std::vector<std::string> &texts,
                                 const std::string &output,
                                 const std::string &targets,
                                 const std::string &name,
                                 const std::string &ompRuntime) {
  std::vector<Source> sources;
  for (const std::string &text : texts)
    sources.push_back({"kernel", text});
  std::optional<Remark> error;
  std::optional<std::string> artifact =
      compile(sources,
              {.target = targets,
               .output = parseOutputKind(output).value(),
               .name = name,
               .ompRuntime = ompRuntime},
              [&](const Message &message) {
                if (!error && message.severity == Message::Severity::Error)
                  error = toRemark(message);
              });
  if (!artifact)
    throw LaunchError(LaunchError::Compiler, error.value().first,
                      error->second);
  return *artifact;
}
