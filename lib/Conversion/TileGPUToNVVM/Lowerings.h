//===- Lowerings.h - The patterns of the conversion -------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_TILEGPUTONVVM_LOWERINGS_H
#define TILE_LIB_CONVERSION_TILEGPUTONVVM_LOWERINGS_H

#include "Emitter.h"

#include "mlir/Transforms/DialectConversion.h"

namespace mlir::tile::tilegpu {

/// What the thread holds of each operand of an `Op`.
template <typename Op>
using Operands = typename OpConversionPattern<Op>::OneToNOpAdaptor;

/// The one value of each of some scalar operands.
inline Values getScalars(ArrayRef<ValueRange> operands) {
  return llvm::map_to_vector<6>(operands,
                                [](ValueRange held) { return held.front(); });
}

/// Makes conversion patterns of functions that emit an operation's code, and
/// return what the thread holds of its results: nothing, `Values`, or a vector
/// of those.
struct Lowerings {
  const TypeConverter &converter;
  const Frame &frame;
  RewritePatternSet &patterns;

  using Filter = bool (*)(Operation *);

  /// With `applies`, `lower` takes only some operations.
  template <typename Op, typename Result>
  void add(Result (*lower)(Op, Operands<Op>, Emitter &),
           Filter applies = nullptr) {
    patterns.add<Pattern<Op, Result>>(converter, patterns.getContext(), frame,
                                      lower, applies);
  }

private:
  template <typename Op, typename Result>
  class Pattern final : public OpConversionPattern<Op> {
    using Function = Result (*)(Op, Operands<Op>, Emitter &);

  public:
    Pattern(const TypeConverter &converter, MLIRContext *context,
            const Frame &frame, Function lower, Filter applies)
        : OpConversionPattern<Op>(converter, context), frame(frame),
          lower(lower), applies(applies) {}

    LogicalResult
    matchAndRewrite(Op op, Operands<Op> operands,
                    ConversionPatternRewriter &rewriter) const override {
      if (applies && !applies(op))
        return failure();
      Emitter emitter(frame, op, rewriter);
      if constexpr (std::is_void_v<Result>) {
        lower(op, operands, emitter);
        rewriter.eraseOp(op);
      } else if constexpr (std::is_same_v<Result, Values>) {
        rewriter.replaceOpWithMultiple(
            op, SmallVector<Values>{lower(op, operands, emitter)});
      } else {
        rewriter.replaceOpWithMultiple(op, lower(op, operands, emitter));
      }
      return success();
    }

  private:
    const Frame &frame;
    Function lower;
    Filter applies;
  };
};

void addElementwiseLowerings(Lowerings &lowerings);
void addByteConversionLowerings(Lowerings &lowerings);
void addGlobalAccessLowerings(Lowerings &lowerings);
void addAtomicLowerings(Lowerings &lowerings);
void addDebuggingLowerings(Lowerings &lowerings);
void addSynchronizationLowerings(Lowerings &lowerings);
void addSpawnLowerings(Lowerings &lowerings);
void addRearrangementLowerings(Lowerings &lowerings);
void addReductionLowerings(Lowerings &lowerings);
void addScanLowerings(Lowerings &lowerings);
void addBufferLowerings(Lowerings &lowerings);
void addFmaLowerings(Lowerings &lowerings);
void addMmaLowerings(Lowerings &lowerings);
void addWgmmaLowerings(Lowerings &lowerings);
void addAsyncCopyLowerings(Lowerings &lowerings);

/// Does for a standalone kernel what a launcher does for any other.
void enterStandalone(Frame &frame, Emitter &emitter);
/// The shared memory that this takes.
int64_t getMapStagingBytes(const Frame &frame);

/// Lets the others go on without a block that has ended, if they wait for it at
/// barriers.
void leaveBarriers(const Frame &frame);

/// Makes a block of a family stop polling memory once the launch has failed.
void stopWaitsOnFailure(const Frame &frame);
/// Ends this CUDA block, and fails its family's launch with `report`.
void stopFamily(Emitter &emitter, const std::string &report);

/// Adds what the kernel and its roles do as they start and end.
void prepareTeams(const Frame &frame);
/// Replaces roles and grid loops, once all that they hold is converted.
void lowerTeams(const Frame &frame);

/// Whether `op` converts 8-bit integers to 16-bit floats.
bool makesHalvesOfBytes(Operation *op);

/// Runs the `combiner` of a reduction or a scan on one element of each tile.
Values combine(Emitter &emitter, Region &combiner, ValueRange first,
               ValueRange second);
/// Replaces the padding along `axis` of `tiles`, of type `tile`, by
/// `identities`.
void maskPadding(Emitter &emitter, Type tile, int64_t axis,
                 ArrayAttr identities, MutableArrayRef<Values> tiles);

/// The parts of a ring: its offset in shared memory, its number of slots, and a
/// pointer to how far this thread has come in it.
SmallVector<Type> getRingPartTypes(MLIRContext *context);

} // namespace mlir::tile::tilegpu

#endif // TILE_LIB_CONVERSION_TILEGPUTONVVM_LOWERINGS_H
