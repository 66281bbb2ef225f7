//===- Nodes.cpp - Python's values as nodes, and back ---------------------===//
//
// Each walk keeps a stack of its own, so a value may have any depth. Functions
// recur only over the tuples that a type spells out.
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "Errors.h"
#include "tile/Tasks/Heap.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <bit>

using namespace mlir::tile;
using llvm::ArrayRef;
using python::LaunchError;
using python::reject;
namespace nb = nanobind;
using namespace nb::literals;

using Word = uint64_t;
using Words = llvm::SmallVector<Word, 16>;

static std::string getTypeName(nb::handle value) {
  return nb::cast<std::string>(value.type().attr("__name__"));
}

/// Takes a new reference from CPython, which gives null if it has raised.
static nb::object own(PyObject *result) {
  return result ? nb::steal(result) : throw nb::python_error();
}

namespace {

//===----------------------------------------------------------------------===//
// Layouts
//===----------------------------------------------------------------------===//

enum class Form { Bool, Int, Float, Tuple, Data, Function, Array };

/// A type of tilec._parallel.types.
struct Kind {
  bool isReference() const {
    return form == Form::Data || form == Form::Function;
  }
  std::string getName() const { return nb::str(source).c_str(); }

  /// Adds the type that each word of such a value is, or is a part of.
  void listWords(std::vector<Kind> &kinds) const {
    if (form != Form::Tuple)
      kinds.insert(kinds.end(), wordCount, *this);
    for (const Kind &item : items)
      item.listWords(kinds);
  }

  Form form;
  nb::object source;
  size_t wordCount;
  /// Of a tuple.
  std::vector<Kind> items;
  /// Of the classes in a union.
  std::vector<uint16_t> tags;
};

/// How the nodes of one class are laid out.
struct Constructor {
  using Field = std::pair<nb::str, Kind>;

  Constructor(nb::object type, std::vector<Field> fields)
      : type(std::move(type)), fields(std::move(fields)) {
    for (const auto &[name, kind] : this->fields)
      kind.listWords(wordKinds);
    references = llvm::count_if(wordKinds, std::mem_fn(&Kind::isReference));
    unsigned nextReference = 1, nextNumber = 1 + references;
    for (const Kind &kind : wordKinds)
      offsets.push_back(kind.isReference() ? nextReference++ : nextNumber++);
  }

  nb::object type;
  std::vector<Field> fields;
  /// For each word of the fields in turn, its type, and how many words from
  /// the node's start it is.
  std::vector<Kind> wordKinds;
  std::vector<unsigned> offsets;
  unsigned references;
};

/// The constructors of a program, by their tags.
struct NodeLayouts {
  std::vector<Constructor> constructors;
};

//===----------------------------------------------------------------------===//
// From Python
//===----------------------------------------------------------------------===//

/// Makes an image of nodes that are never freed.
class NodeWriter {
public:
  NodeWriter(const NodeLayouts &layouts, Word address)
      : constructors(layouts.constructors), address(address) {}

  /// `writeArray` gives the words of a value that is to be an array.
  std::vector<Word> write(nb::handle value, const Kind &kind,
                          const nb::callable &writeArray) {
    Words result, fields;
    flatten(value, kind, writeArray, result);
    while (!pending.empty()) {
      auto [node, constructor, start] = pending.pop_back_val();
      fields.clear();
      for (const auto &[name, field] : constructor->fields)
        flatten(nb::getattr(node, name), field, writeArray, fields);
      for (auto [offset, word] : llvm::zip_equal(constructor->offsets, fields))
        image[start + offset] = word;
    }
    return {result.begin(), result.end()};
  }

  /// Returns the address that they will have.
  Word addBytes(const nb::bytes &bytes) {
    size_t start = allocate(llvm::divideCeil(bytes.size(), sizeof(Word)));
    std::copy_n(bytes.c_str(), bytes.size(),
                reinterpret_cast<char *>(image.data() + start));
    return address + start * sizeof(Word);
  }

  nb::bytes getImage() const {
    return nb::bytes(image.data(), image.size() * sizeof(Word));
  }

private:
  struct Unwritten {
    nb::handle node;
    const Constructor *constructor;
    size_t start;
  };

  void flatten(nb::handle value, const Kind &kind,
               const nb::callable &writeArray, Words &words) {
    PyObject *object = value.ptr();
    switch (kind.form) {
    case Form::Bool:
      if (PyBool_Check(object))
        return words.push_back(object == Py_True);
      break;
    case Form::Int:
      if (PyLong_Check(object))
        return words.push_back(toInteger(value));
      break;
    case Form::Float:
      if (PyFloat_Check(object) || PyLong_Check(object))
        return words.push_back(std::bit_cast<Word>(toFloat(value)));
      break;
    case Form::Tuple:
      if (!PyTuple_CheckExact(object) || nb::len(value) != kind.items.size())
        break;
      for (auto [index, item] : llvm::enumerate(kind.items))
        flatten(PyTuple_GET_ITEM(object, index), item, writeArray, words);
      return;
    case Form::Data:
      for (uint16_t tag : kind.tags)
        if (value.type().is(constructors[tag].type))
          return words.push_back(place(value, tag));
      break;
    case Form::Array:
      for (nb::handle word : writeArray(value, kind.source))
        words.push_back(nb::cast<Word>(word));
      return;
    case Form::Function:
      break;
    }
    reject(LaunchError::Type, "expected {0}, got {1}", kind.getName(),
           getTypeName(value));
  }

  static int64_t toInteger(nb::handle value) {
    int overflow = 0;
    int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    if (!overflow)
      return number;
    // Python refuses to print an int of thousands of digits.
    constexpr size_t kMostPrintedBits = 1024;
    auto bits = nb::cast<size_t>(value.attr("bit_length")());
    std::string text = bits > kMostPrintedBits
                           ? llvm::formatv("an int of {0} bits", bits).str()
                           : nb::str(value).c_str();
    throw std::overflow_error(text + " does not fit 64 bits");
  }

  static double toFloat(nb::handle value) {
    double number = PyFloat_AsDouble(value.ptr());
    if (number == -1 && PyErr_Occurred())
      throw nb::python_error();
    return number;
  }

  /// Returns the address of the one node that stands for `value`.
  Word place(nb::handle value, uint16_t tag) {
    auto [found, isNew] = starts.try_emplace(value.ptr());
    if (isNew) {
      const Constructor &constructor = constructors[tag];
      size_t start = found->second = allocate(1 + constructor.offsets.size());
      TileNode header = {};
      header.tag = tag;
      header.fields = constructor.offsets.size();
      header.references = constructor.references;
      image[start] = std::bit_cast<Word>(header);
      placed.push_back(nb::borrow(value));
      pending.push_back({value, &constructor, start});
    }
    return address + found->second * sizeof(Word);
  }

  size_t allocate(size_t wordCount) {
    image.resize(image.size() + wordCount);
    return image.size() - wordCount;
  }

  ArrayRef<Constructor> constructors;
  Word address;
  std::vector<Word> image;
  llvm::DenseMap<PyObject *, size_t> starts;
  /// Keeps the keys of `starts` from being freed and used again.
  std::vector<nb::object> placed;
  llvm::SmallVector<Unwritten> pending;
};

//===----------------------------------------------------------------------===//
// To Python
//===----------------------------------------------------------------------===//

/// The nodes of a result, which are `shift` bytes from where it points.
struct Heap {
  const Word *find(Word reference) const {
    return reinterpret_cast<const Word *>(reference + shift);
  }

  const Constructor &getConstructor(const Word *node, const Kind &kind) const {
    uint16_t tag = std::bit_cast<TileNode>(*node).tag;
    for (uint16_t allowed : kind.tags)
      if (allowed == tag)
        return constructors[tag];
    rejectTag(kind, tag);
  }

  [[noreturn, gnu::noinline]] static void rejectTag(const Kind &kind,
                                                    uint16_t tag) {
    reject(LaunchError::Runtime, "expected a node of {0}, got the tag {1}",
           kind.getName(), tag);
  }

  ArrayRef<Constructor> constructors;
  Word shift;
};

} // namespace

[[noreturn]] static void rejectResult(const Kind &kind) {
  reject(LaunchError::Type, "{0} cannot be returned to Python", kind.getName());
}

static void requireWords(ArrayRef<Word> words, const Kind &kind) {
  if (words.size() < kind.wordCount)
    reject(LaunchError::Value, "expected {0} words for {1}, got {2}",
           kind.wordCount, kind.getName(), words.size());
}

namespace {

/// Makes one object for each node.
class NodeReader {
public:
  explicit NodeReader(Heap heap) : heap(heap) {}

  nb::object read(ArrayRef<Word> words, const Kind &kind) {
    requireWords(words, kind);
    // None of this is garbage, and searching it would take most of the time.
    llvm::scope_exit resume([wasCollecting = PyGC_Disable()] {
      if (wasCollecting)
        PyGC_Enable();
    });
    nb::object result = build(words, kind);
    Words fields;
    while (!pending.empty()) {
      auto [object, constructor, node] = pending.pop_back_val();
      fields.clear();
      for (unsigned offset : constructor->offsets)
        fields.push_back(node[offset]);
      ArrayRef<Word> rest = fields;
      // A frozen class refuses the usual way.
      for (const auto &[name, field] : constructor->fields)
        if (PyObject_GenericSetAttr(object.ptr(), name.ptr(),
                                    build(rest, field).ptr()))
          throw nb::python_error();
    }
    return result;
  }

private:
  struct Unread {
    nb::handle object;
    const Constructor *constructor;
    const Word *node;
  };

  /// Takes the value's words from the front of `words`.
  nb::object build(ArrayRef<Word> &words, const Kind &kind) {
    switch (kind.form) {
    case Form::Bool:
      return nb::bool_(words.consume_front() != 0);
    case Form::Int:
      return own(PyLong_FromLongLong(words.consume_front()));
    case Form::Float:
      return own(
          PyFloat_FromDouble(std::bit_cast<double>(words.consume_front())));
    case Form::Tuple: {
      nb::object tuple = own(PyTuple_New(kind.items.size()));
      for (auto [index, item] : llvm::enumerate(kind.items))
        PyTuple_SET_ITEM(tuple.ptr(), index,
                         build(words, item).release().ptr());
      return tuple;
    }
    case Form::Data:
      return findObject(heap.find(words.consume_front()), kind);
    case Form::Function:
    case Form::Array:
      break;
    }
    rejectResult(kind);
  }

  nb::object findObject(const Word *node, const Kind &kind) {
    const Constructor &constructor = heap.getConstructor(node, kind);
    auto *type = reinterpret_cast<PyTypeObject *>(constructor.type.ptr());
    if (type == Py_TYPE(Py_None))
      return nb::none();
    nb::object &object = objects[node];
    if (!object.is_valid()) {
      object = own(PyBaseObject_Type.tp_new(type, noArguments.ptr(), nullptr));
      pending.push_back({object, &constructor, node});
    }
    return object;
  }

  Heap heap;
  nb::tuple noArguments;
  llvm::DenseMap<const Word *, nb::object> objects;
  llvm::SmallVector<Unread> pending;
};

/// Lists the numbers in a result from left to right, as far as there is room.
///
/// A tree is walked fastest with no record of its nodes. A walk that is too
/// long for the room may be in a shared graph, and from then on visits each
/// node once.
class NumberLister {
public:
  NumberLister(Heap heap, llvm::MutableArrayRef<Word> numbers,
               llvm::MutableArrayRef<bool> areFloats)
      : heap(heap), numbers(numbers), areFloats(areFloats),
        unrecordedVisits(kVisitsPerNumber * numbers.size()) {}

  /// Returns how many there are, or `kCountless`.
  size_t list(ArrayRef<Word> words, const Kind &kind) {
    requireWords(words, kind);
    std::vector<Kind> wordKinds;
    kind.listWords(wordKinds);
    for (size_t index = wordKinds.size(); index--;)
      pending.push_back({words[index], &wordKinds[index]});
    while (!pending.empty() && count != kCountless) {
      Step step = pending.pop_back_val();
      if (!step.kind)
        spans[heap.find(step.word)].end = count;
      while (step.kind && step.kind->form == Form::Data)
        step = visit(step.word, *step.kind);
      if (step.kind)
        add(step.word, *step.kind);
    }
    return count;
  }

  static constexpr size_t kCountless = SIZE_MAX;

private:
  static constexpr size_t kVisitsPerNumber = 4, kPrefetchBytes = 2048;

  struct Step {
    Word word;
    /// Null for the end of the recorded node that `word` refers to.
    const Kind *kind;
  };

  /// Where a node's numbers are in the list.
  struct Span {
    size_t begin = 0;
    std::optional<size_t> end = std::nullopt;
  };

  void add(Word word, const Kind &kind) {
    if (kind.form == Form::Function || kind.form == Form::Array)
      rejectResult(kind);
    if (count < numbers.size()) {
      numbers[count] = kind.form == Form::Bool ? word != 0 : word;
      areFloats[count] = kind.form == Form::Float;
    }
    ++count;
  }

  /// Returns the node's first word, if that is to be listed, and puts the
  /// others aside.
  Step visit(Word reference, const Kind &kind) {
    const Word *node = heap.find(reference);
    // The walk waits on memory, and the next nodes were mostly made next.
    __builtin_prefetch(heap.find(reference + kPrefetchBytes));
    const Constructor &constructor = heap.getConstructor(node, kind);
    if (unrecordedVisits)
      --unrecordedVisits;
    else if (!record(reference))
      return {};
    Step first = {};
    for (size_t index = constructor.offsets.size(); index--;) {
      if (first.kind)
        pending.push_back(first);
      first = {node[constructor.offsets[index]], &constructor.wordKinds[index]};
    }
    return first;
  }

  /// False for a node that has been recorded, whose numbers it repeats.
  [[gnu::noinline]] bool record(Word reference) {
    auto [found, isNew] = spans.try_emplace(heap.find(reference), Span{count});
    if (isNew)
      pending.push_back({reference, nullptr});
    else
      repeat(found->second);
    return isNew;
  }

  void repeat(Span span) {
    if (!span.end)
      reject(LaunchError::Value, "the result contains itself");
    size_t length = *span.end - span.begin;
    size_t total = llvm::SaturatingAdd(count, length);
    if (total <= numbers.size()) {
      std::copy_n(numbers.data() + span.begin, length, numbers.data() + count);
      std::copy_n(areFloats.data() + span.begin, length,
                  areFloats.data() + count);
    }
    count = total;
  }

  Heap heap;
  llvm::MutableArrayRef<Word> numbers;
  llvm::MutableArrayRef<bool> areFloats;
  size_t unrecordedVisits, count = 0;
  llvm::DenseMap<const Word *, Span> spans;
  llvm::SmallVector<Step> pending;
};

template <typename Element>
using Vector = nb::ndarray<Element, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

} // namespace

static nb::object readValue(const NodeLayouts &layouts,
                            const std::vector<Word> &words, const Kind &kind,
                            Word shift) {
  return NodeReader({layouts.constructors, shift}).read(words, kind);
}

/// Fills `numbers` with the bits of each, which is an int64 or a float64.
static void listNumbers(const NodeLayouts &layouts,
                        const std::vector<Word> &words, const Kind &kind,
                        Word shift, const Vector<int64_t> &numbers,
                        const Vector<bool> &areFloats) {
  assert(numbers.size() == areFloats.size() && "expected a flag for each");
  NumberLister lister(
      {layouts.constructors, shift},
      {reinterpret_cast<Word *>(numbers.data()), numbers.size()},
      {areFloats.data(), areFloats.size()});
  size_t count = lister.list(words, kind);
  if (count != numbers.size())
    reject(LaunchError::Value, "expected a result of {0} numbers, got {1}{2}",
           numbers.size(), count,
           count == NumberLister::kCountless ? " or more" : "");
}

void python::bindNodes(nb::module_ &module) {
  nb::enum_<Form>(module, "NodeForm")
      .value("BOOL", Form::Bool)
      .value("INT", Form::Int)
      .value("FLOAT", Form::Float)
      .value("TUPLE", Form::Tuple)
      .value("DATA", Form::Data)
      .value("FUNCTION", Form::Function)
      .value("ARRAY", Form::Array);
  nb::class_<Kind>(module, "NodeKind")
      .def(nb::init<Form, nb::object, size_t, std::vector<Kind>,
                    std::vector<uint16_t>>(),
           "form"_a, "source"_a, "word_count"_a, "items"_a, "tags"_a);
  nb::class_<Constructor>(module, "NodeConstructor")
      .def(nb::init<nb::object, std::vector<Constructor::Field>>(), "type"_a,
           "fields"_a);
  nb::class_<NodeLayouts>(module, "NodeLayouts")
      .def(nb::init<std::vector<Constructor>>(), "constructors"_a)
      .def("read", readValue, "words"_a, "kind"_a, "shift"_a)
      .def("list_numbers", listNumbers, "words"_a, "kind"_a, "shift"_a,
           "numbers"_a.noconvert(), "are_floats"_a.noconvert());
  nb::class_<NodeWriter>(module, "NodeWriter")
      .def(nb::init<const NodeLayouts &, Word>(), "layouts"_a, "address"_a,
           nb::keep_alive<1, 2>())
      .def("write", &NodeWriter::write, "value"_a.none(), "kind"_a,
           "write_array"_a)
      .def("add_bytes", &NodeWriter::addBytes)
      .def("get_image", &NodeWriter::getImage);
}
