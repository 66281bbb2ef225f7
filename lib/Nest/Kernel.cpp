//===- Kernel.cpp - A kernel that a program launches ----------------------===//

#include "Kernel.h"
#include "KernelCost.h"
#include "tile/Analysis/Interface.h"
#include "tile/Compiler/Compiler.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Compiler/Registration.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Interpreter/Interpreter.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;

ErrorTrap::ErrorTrap(MLIRContext *context)
    : handler(context, [this](Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() == DiagnosticSeverity::Error &&
            first.text.empty())
          first = toMessage(diagnostic);
      }) {}

void ErrorTrap::require(LogicalResult result) const {
  if (failed(result))
    throw Error(first.text, first.positions);
}

OwningOpRef<ModuleOp> nest::isolate(KernelOp kernel) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(kernel.getLoc());
  for (auto function :
       kernel->getParentOfType<ModuleOp>().getOps<FunctionOpInterface>())
    if (!isa<ProgramOp>(function)) {
      FunctionOpInterface copy = function.clone();
      copy.setVisibility(function == kernel ? SymbolTable::Visibility::Public
                                            : SymbolTable::Visibility::Private);
      module->push_back(copy);
    }
  auto pm = PassManager::on<ModuleOp>(kernel.getContext());
  pm.addPass(createSymbolDCEPass());
  pm.addPass(createInlineHelpersPass());
  ErrorTrap trap(kernel.getContext());
  trap.require(pm.run(*module));
  return module;
}

KernelOp nest::getEntry(ModuleOp isolated) {
  return *llvm::find_if(isolated.getOps<KernelOp>(),
                        std::mem_fn(&KernelOp::isPublic));
}

Parsed::Parsed(const std::string &text)
    : context(MLIRContext::Threading::DISABLED) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
  ErrorTrap trap(&context);
  module = parseSourceString<ModuleOp>(text, &context);
  trap.require(success(bool(module)));
}

static std::string toText(ModuleOp module) {
  return *compile(module, {.output = OutputKind::Program});
}

std::string nest::compileAfresh(const std::string &text,
                                const std::string &architecture) {
  auto [target, processor] = StringRef(architecture).split(':');
  Parsed parsed(text);
  ErrorTrap trap(&parsed.context);
  FailureOr<std::string> image =
      compile(*parsed.module,
              {.target = target.str(),
               .cpu = processor.empty() ? "native" : processor.str(),
               .output = target == "cpu" ? OutputKind::Object : OutputKind::Ptx,
               .variants = false});
  trap.require(image);
  return *image;
}

Kernel::Kernel(KernelOp op, Compiler compiler) : compiler(std::move(compiler)) {
  OwningOpRef<ModuleOp> lowered = isolate(op);
  text = toText(*lowered);
  simplified = simplify(*lowered);
  auto pm = PassManager::on<ModuleOp>(op.getContext());
  buildPreparePipeline(pm, /*variants=*/false, /*alignment=*/1);
  ErrorTrap trap(op.getContext());
  trap.require(pm.run(*lowered));
  for (ParameterAttr parameter :
       getInterface(getEntry(*lowered)).getParameters())
    written.push_back(parameter.getWritten());
}

std::shared_ptr<const std::string>
Kernel::getImage(const std::string &architecture, const Facts &facts) {
  std::vector<int64_t> key;
  for (const auto &seen : facts)
    key.push_back(
        seen ? 2 * runtime::encodeCoarseFacts(seen->first) + seen->second : 0);
  std::scoped_lock lock(mutex);
  std::shared_ptr<const std::string> &image = images[{architecture, key}];
  if (image)
    return image;
  Parsed parsed(text);
  KernelOp kernel = getEntry(*parsed.module);
  for (auto [index, seen] : llvm::enumerate(facts))
    if (seen)
      kernel.setFacts(index, strengthenFacts(kernel.getFacts(index),
                                             seen->first, seen->second));
  return image = std::make_shared<const std::string>(
             compiler(toText(*parsed.module), architecture));
}

static void interpret(const std::string &text,
                      ArrayRef<interpreter::Argument> arguments,
                      const runtime::Grid &grid,
                      function_ref<bool()> shouldStop) {
  int64_t blocks = 0;
  require(runtime::countBlocks(grid, blocks));
  Parsed parsed(text);
  ErrorTrap trap(&parsed.context);
  trap.require(interpreter::interpret(getEntry(*parsed.module), arguments, grid,
                                      shouldStop));
}

void Kernel::launch(Device &device, const runtime::Grid &grid,
                    ArrayRef<Item> arguments, function_ref<bool()> shouldStop) {
  for (auto [index, argument] : llvm::enumerate(arguments))
    if (written[index])
      getView(argument).prepareToWrite();

  KernelOp kernel = getOp();
  SmallVector<interpreter::Argument> each;
  SmallVector<int64_t, 32> slots;
  Facts facts(arguments.size());
  for (size_t index = 0; index < arguments.size(); ++index) {
    const View *view = std::get_if<View>(&arguments[index]);
    SmallVector<int64_t> &own = each.emplace_back().slots;
    if (view) {
      own = view->getSlots();
      bool isAlone = llvm::none_of(arguments, [&](const Item &other) {
        return &other != &arguments[index] &&
               std::holds_alternative<View>(other) &&
               view->overlaps(getView(other));
      });
      facts[index] = {
          runtime::observeCoarseFacts(own, getStorageBytes(view->element),
                                      !device.isHost()),
          isAlone};
    } else {
      interpreter::Format format(kernel.getArgumentTypes()[index]);
      uint64_t bits = (*getDatum(arguments[index]))[0];
      bool isExtended = !format.isFloat() && format.getWidth() > 1;
      own = {isExtended ? format.toSigned(bits)
                        : static_cast<int64_t>(format.toStored(bits))};
    }
    slots.append(own);
  }
  if (device.getArchitecture() == "interp")
    return interpret(text, each, grid, shouldStop);
  // An empty part costs no compilation.
  if (!llvm::is_contained(grid, 0))
    device.launch(device.getModule(getImage(device.getArchitecture(), facts)),
                  grid, slots);
}
