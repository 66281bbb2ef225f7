//===- Frontend.cpp - The typed builder, for Python -----------------------===//

#include "tile/Frontend/Supersteps.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace mlir::tile::frontend;

namespace mlir::tile::python {
void bindFrontend(nb::module_ &module);
} // namespace mlir::tile::python

static void translateError(const std::exception_ptr &thrown, void *) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error &error) {
    static constexpr const char *kClasses[] = {
        "TileTypeError", "TileValueError", "TileUnsupportedFeatureError",
        "TileInternalError"};
    nb::object type = nb::module_::import_("tilec._errors")
                          .attr(kClasses[static_cast<size_t>(error.getKind())]);
    PyErr_SetString(type.ptr(), error.what());
  }
}

/// `names` are in the order of the enumerators.
template <typename Enum>
static void bindEnum(nb::module_ &module, const char *name,
                     std::initializer_list<const char *> names) {
  nb::enum_<Enum> bound(module, name);
  uint8_t next = 0;
  for (const char *each : names)
    bound.value(each, static_cast<Enum>(next++));
}

static void bindEnums(nb::module_ &m) {
  bindEnum<DType>(m, "DType",
                  {"bool_", "uint8", "uint16", "uint32", "uint64", "int8",
                   "int16", "int32", "int64", "float16", "bfloat16", "float32",
                   "float64", "tfloat32", "float8_e4m3fn", "float8_e5m2"});
  bindEnum<Rounding>(m, "Rounding",
                     {"Nearest", "Zero", "Down", "Up", "Away", "Approximate"});
  bindEnum<Unary>(m, "Unary",
                  {"Negative", "Abs",   "Invert", "Floor", "Ceil",  "Round",
                   "IsNaN",    "IsInf", "Exp",    "Exp2",  "Expm1", "Log",
                   "Log2",     "Log1p", "Sqrt",   "Rsqrt", "Sin",   "Cos",
                   "Tan",      "Sinh",  "Cosh",   "Tanh",  "Erf"});
  bindEnum<Binary>(m, "Binary",
                   {"Add", "Sub", "Mul", "TrueDiv", "FloorDiv", "CeilDiv",
                    "Mod", "Pow", "Atan2", "Minimum", "Maximum", "And", "Or",
                    "Xor", "ShiftLeft", "ShiftRight"});
  bindEnum<Comparison>(
      m, "Comparison",
      {"Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual"});
  bindEnum<Order>(m, "Order",
                  {"Weak", "Relaxed", "Acquire", "Release", "AcquireRelease"});
  bindEnum<Scope>(m, "Scope", {"Unscoped", "Block", "Device", "System"});
  bindEnum<SiteQuery>(m, "SiteQuery",
                      {"Position", "Peers", "Children", "Workers", "OnGpu"});
  bindEnum<Combination>(m, "Combination", {"Concat", "Sum", "Min", "Max"});
  bindEnum<Atomic>(m, "Atomic",
                   {"Exchange", "Add", "Min", "Max", "And", "Or", "Xor"});
}

static void bindValues(nb::module_ &m) {
  using MaybeOperand = std::optional<Operand>;
  const auto maybe = nb::arg().none();
  nb::class_<Tile>(m, "Tile")
      .def_ro("dtype", &Tile::dtype)
      .def_ro("shape", &Tile::shape);
  nb::class_<Array>(m, "Array")
      .def_ro("dtype", &Array::dtype)
      .def_ro("shape", &Array::shape)
      .def_ro("strides", &Array::strides)
      .def_ro("index_type", &Array::indexType)
      .def("indexed_by", [](Array array, DType indexType) {
        array.indexType = indexType;
        return array;
      });
  nb::class_<SourcePosition>(m, "SourcePosition")
      .def(nb::init<std::string, unsigned, unsigned>());
  nb::class_<Numerics>(m, "Numerics").def(nb::init<Rounding, bool, bool>());
  nb::class_<Interval>(m, "Range")
      .def(nb::init<MaybeOperand, MaybeOperand, int64_t>(), maybe, maybe,
           nb::arg());
  nb::class_<Span>(m, "Span").def(nb::init<Operand, int64_t>());
  nb::class_<NewAxis>(m, "NewAxis").def(nb::init<>());
  nb::class_<Ellipsis>(m, "OtherAxes").def(nb::init<>());
  nb::class_<Ordering>(m, "Ordering").def(nb::init<Order, Scope>());
  nb::class_<TileAccess>(m, "TileAccess")
      .def(nb::init<Array, Operands, Shape, Shape, bool, bool, Ordering>());
  nb::class_<ElementAccess>(m, "ElementAccess")
      .def(nb::init<Array, Operands, MaybeOperand, bool, bool, Ordering>(),
           nb::arg(), nb::arg(), maybe, nb::arg(), nb::arg(), nb::arg());
}

static void bindControlFlow(nb::class_<KernelBuilder> &builder) {
  builder.def("abandon", &KernelBuilder::abandon)
      .def("count_open_bodies", &KernelBuilder::countOpenBodies)
      .def("begin_arm", &KernelBuilder::beginArm)
      .def("end_arm", &KernelBuilder::endArm)
      .def("branch", &KernelBuilder::branch)
      .def("begin_for", &KernelBuilder::beginFor)
      .def("end_for", &KernelBuilder::endFor, nb::arg(), nb::arg().none())
      .def("begin_while", &KernelBuilder::beginWhile)
      .def("continue_while", &KernelBuilder::continueWhile)
      .def("end_while", &KernelBuilder::endWhile)
      .def("begin_critical", &beginCritical)
      .def("end_critical", &KernelBuilder::endCritical)
      .def("begin_combiner", &KernelBuilder::beginCombiner)
      .def("end_reduce", &endReduce)
      .def("end_scan", &endScan)
      .def("is_visible", &KernelBuilder::isVisible);
}

static void bindOperations(nb::class_<KernelBuilder> &builder) {
  auto any = nb::arg();
  const auto maybe = nb::arg().none();
  builder.def("to_tile", &toTile)
      .def("get_constant", &getConstant)
      .def("astype", &astype)
      .def("cast_implicitly", &castImplicitly)
      .def("bitcast", &bitcast)
      .def("pack_to_bytes", &packToBytes)
      .def("unpack_from_bytes", &unpackFromBytes)
      .def("full", &full)
      .def("arange", &arange)
      .def("from_elements", &fromElements)
      .def("block_id", &blockId)
      .def("num_blocks", &numBlocks)
      .def("assume_divisible", &assumeDivisible)
      .def("unary", &unary)
      .def("binary", &binary)
      .def("compare", &compare)
      .def("where", &where)
      .def("reshape", &reshape)
      .def("expand_dims", &expandDims)
      .def("broadcast_to", &broadcastTo)
      .def("permute", &permute)
      .def("swap_axes", &swapAxes)
      .def("concatenate", &concatenate)
      .def("subscript", &subscript)
      .def("update", &update)
      .def("extract", &extract)
      .def("insert", &insert)
      .def("roll", &roll, any, any, any, maybe)
      .def("reduce", &reduce, any, any, maybe, any, any)
      .def("arg_reduce", &argReduce, any, any, maybe, any, any)
      .def("scan", &scan)
      .def("mma", &mma)
      .def("matmul", &matmul)
      .def("get_extent", &getExtent)
      .def("get_stride", &getStride)
      .def("slice_array", &sliceArray)
      .def("make_stand_in", &makeStandIn)
      .def("load", &load, any, any, maybe)
      .def("store", &store)
      .def("count_tiles", &countTiles)
      .def("get_elements", &getElements)
      .def("gather", &gather)
      .def("scatter", &scatter)
      .def("atomic", &atomic)
      .def("compare_and_swap", &compareAndSwap)
      .def("spawn", &spawn)
      .def("grid_barrier", &gridBarrier)
      .def("cluster_barrier", &clusterBarrier)
      .def("print", &print)
      .def("assert_true", &assertTrue);
}

static void bindSupersteps(nb::class_<KernelBuilder> &builder) {
  builder.def("make_program", &KernelBuilder::makeProgram)
      .def("ask_site", &askSite)
      .def("make_empty", &makeEmpty)
      .def("copy_array", &copyArray)
      .def("launch", &launch)
      .def("scatter_rows", &scatterRows, nb::arg(), nb::arg().none())
      .def("begin_pardo", &beginPardo)
      .def("end_pardo", &endPardo)
      .def("gather_rows", &gatherRows, nb::arg(), nb::arg().none())
      .def("exchange_rows", &exchangeRows)
      .def("aggregate", &aggregate);
}

void mlir::tile::python::bindFrontend(nb::module_ &module) {
  nb::register_exception_translator(translateError);
  bindEnums(module);
  bindValues(module);
  module.def("get_bit_width", &getBitWidth);
  module.def("have_same_type", &haveSameType);

  nb::class_<KernelBuilder> builder(module, "Builder");
  builder.def(nb::init<std::string, SourcePosition>())
      .def("add_scalar", &KernelBuilder::addScalar)
      .def("check_sizes",
           [](KernelBuilder &b, const frontend::Array &array) {
             b.setFacts(array, {}, /*noalias=*/false);
           })
      .def("add_array", &KernelBuilder::addArray)
      .def("set_warps", &KernelBuilder::setWarps)
      .def("set_stages", &KernelBuilder::setStages)
      .def("set_cluster_size", &KernelBuilder::setClusterSize)
      .def("set_max_depth", &KernelBuilder::setMaxDepth)
      .def("set_max_tasks", &KernelBuilder::setMaxTasks)
      .def("set_native_spawn", &KernelBuilder::setNativeSpawn)
      .def("set_desynchronize", &KernelBuilder::setDesynchronize)
      .def("is_spawned", &KernelBuilder::isSpawned)
      .def("begin_spawned_kernel", &KernelBuilder::beginSpawnedKernel)
      .def("set_position", &KernelBuilder::setPosition)
      .def("finish", &KernelBuilder::finish);
  bindControlFlow(builder);
  bindOperations(builder);
  bindSupersteps(builder);
}
