//===- Recursion.c - Recursive programs on a team of threads --------------===//

#include "../Dealing.h"
#include "Host.h"

// NOLINTBEGIN(readability-identifier-naming): these names are fixed elsewhere.
int omp_get_max_threads(void);
int sched_yield(void);
// NOLINTEND(readability-identifier-naming)
void *calloc(size_t count, size_t bytes);
int usleep(unsigned microseconds);

enum {
  StackFrames = 1 << 17,
  LeastStackFrames = 16,
  /// Steps between looks at other workers.
  LeastFuel = 64,
  UsualFuel = 2048,
  MostFuel = 1 << 21,
  /// A task that leaves its dealer fewer steps was not worth the handing over.
  WorthwhileSteps = 256,
  StepsBetweenStops = 1 << 16,
  /// What a turn counts as, towards the next question whether to stop.
  StepsInTurn = 256,
  Spins = 4096,
  Yields = 4096,
  SleepMicroseconds = 100,
};

typedef struct Run {
  Program program;
  struct TileCall *call;
  Team *team;
  char *records;
  uint32_t workers;
} Run;

/// How soon a worker deals again.
typedef struct Pace {
  /// The least steps between looks, and those of the last turn.
  int32_t patience, fuel;
  /// Since it last dealt; negative if it has been idle since.
  int64_t steps;
} Pace;

static void stop(Dealer *dealer, enum TileCallStatus status) {
  storeRelaxed(&dealer->strand.call->status, status);
  endLaunch(&dealer->strand.worker);
}

static void rest(Pace *pace, uint64_t turns) {
  if (pace->steps >= WorthwhileSteps)
    pace->patience /= pace->patience > UsualFuel   ? 8
                      : pace->patience > LeastFuel ? 2
                                                   : 1;
  else if (pace->steps >= 0)
    pace->patience *= pace->patience < MostFuel ? 2 : 1;
  pace->steps = -1;
  pace->fuel = 0;
  if (turns > Spins + Yields)
    usleep(SleepMicroseconds);
  else if (turns > Spins)
    sched_yield();
}

/// Looks grow rarer for as long as they find all others busy.
static int32_t chooseFuel(Strand *strand, Pace *pace, bool isWanted) {
  int32_t fuel = isWanted ? 0 : pace->fuel + pace->fuel / 8;
  fuel = fuel < UsualFuel ? fuel : UsualFuel;
  pace->fuel = fuel = fuel > pace->patience ? fuel : pace->patience;
  // Dealing walks the stack, and must not take longer than the steps.
  int64_t depth = strand->base - strand->top;
  return depth > MostFuel ? MostFuel : depth > fuel ? depth : fuel;
}

/// Runs the task for a while, and then deals if another worker is idle. Returns
/// how many steps it took.
static int32_t takeTurn(Dealer *dealer, Heap *heap, Pace *pace) {
  Strand *strand = &dealer->strand;
  uint32_t frameWords = strand->program.mostWords;
  bool measures = strand->measure == TileMeasurePath;
  bool isWanted = measures || findIdleWorker(dealer);
  int32_t allowed = measures ? 0 : chooseFuel(strand, pace, isWanted);
  uint32_t wanted = countTasksWanted(dealer, isWanted);
  for (int32_t left = allowed; left >= 0;) {
    makeRoom(strand, (strand->end - strand->limit) / frameWords / 4);
    if (!canGoOn(strand))
      return allowed - left;
    int64_t room = (strand->top - strand->limit) / frameWords - 2;
    int32_t given = left < room ? left : room, fuel = given;
    strand->top = tileRunSteps(heap, strand->top, &fuel, wanted);
    left -= given - fuel;
    pace->steps += pace->steps < 0 ? 0 : given - fuel;
  }
  if (measures)
    measureStep(strand);
  else
    while (findIdleWorker(dealer) && deal(dealer))
      pace->steps = 0;
  return allowed;
}

static void work(void *data, int64_t number) {
  Run *run = data;
  struct TileCall *call = run->call;
  Dealer dealer = makeDealer(run->program, call, run->team, run->records,
                             number, run->workers);
  uint64_t frameBytes = run->program.mostWords * sizeof(uint64_t),
           frames = call->stackBytes / frameBytes;
  frames = frames > StackFrames        ? StackFrames
           : frames < LeastStackFrames ? LeastStackFrames
                                       : frames;
  uint64_t heapBytes = getHeapBytes(run->program.mostFields);
  Heap *heap = malloc(heapBytes + frames * frameBytes + CacheLineBytes);
  if (!heap) {
    stop(&dealer, TileCallRefused);
    return;
  }
  openHeap(heap, call, &run->team->pool, run->program.mostFields, number,
           run->workers);
  dealer.strand.limit = (uint64_t *)((char *)heap + heapBytes);
  dealer.strand.end = dealer.strand.limit + frames * run->program.mostWords;

  joinTeam(&dealer);
  Pace pace = {.patience = UsualFuel, .steps = -1};
  for (uint64_t steps = 0, idleTurns = 0; !isOver(&dealer);) {
    idleTurns = findWork(&dealer) ? 0 : idleTurns + 1;
    if (idleTurns)
      rest(&pace, idleTurns);
    else
      steps += takeTurn(&dealer, heap, &pace);
    if ((steps += StepsInTurn) < StepsBetweenStops)
      continue;
    steps = 0;
    if (number == 0 && call->shouldStop && call->shouldStop(call->stopData))
      stop(&dealer, TileCallStopped);
  }
  free(heap);
}

void tileRunRecursion(struct TileCall *call, uint64_t entry, uint32_t results,
                      uint32_t mostWords, uint32_t mostFields,
                      uint32_t constants, const char *reports) {
  uint32_t workers = omp_get_max_threads();
  if (call->threads && call->threads < workers)
    workers = call->threads;
  // More would only fight over the count of steps.
  if (call->measure == TileMeasurePath)
    workers = 1;
  Run run = {
      .program = {entry, results, mostWords, mostFields, constants, reports},
      .call = call,
      .team = calloc(1, sizeof(Team) + (size_t)(workers + 1) * MailboxStride *
                                           sizeof(uint32_t)),
      .records = malloc(call->stackBytes),
      .workers = workers};
  if (!run.team || !run.records)
    call->status = TileCallRefused;
  else if (workers == 1)
    work(&run, 0);
  else
    tileForEach(work, &run, workers);
  free(run.records);
  free(run.team);
}
