//===- Dealing.h - Handing tasks to idle workers ------------------*- C -*-===//
//
// An idle worker says so in its mailbox. Now and then a busy one looks at a
// mailbox at random, and if that worker is idle, posts it its oldest task. No
// word is wanted by all, so this serves two threads or a hundred thousand.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TASKS_LIBRARY_DEALING_H
#define TILE_LIB_TASKS_LIBRARY_DEALING_H

#include "Strands.h"

enum {
#ifdef __NVPTX__
  MailboxStride = 1,
  OverFlags = 32,
#else
  MailboxStride = 32,
  OverFlags = 1,
#endif
  /// What a mailbox holds. From `FirstMail` on it is the number of a record.
  Busy = 0,
  Idle = 1,
  FirstMail = 2,
};

/// Zero bytes are a valid start.
typedef struct Team {
  struct TileCounter hasStarted, busy;
  /// Copies of one flag, which every worker polls.
  struct TileCounter isOver[OverFlags];
  struct TileSpares spares;
  Pool pool;
  uint32_t mailboxes[];
} Team;

typedef struct Dealer {
  Strand strand;
  uint32_t number, random;
  /// The mailbox of a worker that was idle a moment ago, or null.
  uint32_t *chosen;
  bool isIdle;
} Dealer;

INLINE Team *getTeam(Dealer *dealer) { return dealer->strand.worker.shared; }

INLINE uint32_t *getMailbox(Dealer *dealer, uint32_t worker) {
  return &getTeam(dealer)->mailboxes[(uint64_t)worker * MailboxStride];
}

INLINE Dealer makeDealer(Program program, struct TileCall *call, Team *team,
                         char *records, uint32_t number, uint32_t workers) {
  uint32_t recordBytes = getRecordBytes(program);
  // A quarter as many again are kept spare.
  uint64_t maxTasks = call->stackBytes / recordBytes / 5 * 4;
  Launch launch = {.spares = &team->spares,
                   .records = records,
                   .recordBytes = recordBytes,
                   .maxTasks = maxTasks < INT32_MAX ? maxTasks : INT32_MAX,
                   .workers = workers};
  return (Dealer){
      .strand = {.worker = {.launch = launch, .shared = team, .home = number},
                 .program = program,
                 .call = call,
                 .measure = call->measure},
      .number = number,
      .random = number * 2654435761U};
}

INLINE bool isOver(Dealer *dealer) {
  return loadRelaxed(
      &getTeam(dealer)->isOver[dealer->number / 32 % OverFlags].value);
}

static OFFERED void endLaunch(Worker *worker) {
  for (int copy = 0; copy < OverFlags; ++copy)
    storeRelaxed(&((Team *)worker->shared)->isOver[copy].value, true);
}

/// Failures travel as frames instead.
static __attribute__((unused)) void reportFailure(Worker *worker,
                                                  const char *report) {
  __builtin_unreachable();
}

/// Reserves the chosen worker, so no task is ever left waiting in a queue.
static OFFERED int32_t countWanted(Worker *worker) {
  Dealer *dealer = (Dealer *)worker;
  return dealer->chosen && replaceRelaxed(dealer->chosen, Idle, Busy) == Idle;
}

static OFFERED void post(Worker *worker, Task *const *invitations,
                         uint32_t count) {
  Dealer *dealer = (Dealer *)worker;
  storeRelease(dealer->chosen, FirstMail + getNumber(worker, *invitations));
  dealer->chosen = 0;
}

/// Looks at another worker, and chooses it if it is idle.
INLINE bool findIdleWorker(Dealer *dealer) {
  uint32_t others = dealer->strand.worker.launch.workers - 1;
  dealer->random = dealer->random * 1664525 + 1013904223;
  uint32_t other = (uint64_t)dealer->random * others >> 32;
  dealer->chosen = getMailbox(dealer, other + (other >= dealer->number));
  return others && loadRelaxed(dealer->chosen) == Idle;
}

/// For `fork.wanted`. Tasks that are made ahead of time must not use up what
/// the program itself needs.
INLINE uint32_t countTasksWanted(Dealer *dealer, bool isAnyIdle) {
  enum { ForEachWorker = 32, WhenMeasuring = 1024 };
  Launch launch = dealer->strand.worker.launch;
  if (!isAnyIdle ||
      loadRelaxed(&launch.spares->used.value) > launch.maxTasks / 4)
    return 0;
  uint64_t wanted = dealer->strand.measure == TileMeasurePath
                        ? WhenMeasuring
                        : (uint64_t)ForEachWorker * launch.workers,
           forStack = launch.maxTasks / 16,
           forHeap = dealer->strand.call->heapBytes / 1024;
  wanted = wanted < forStack ? wanted : forStack;
  return wanted < forHeap ? wanted : forHeap;
}

/// Offers the chosen worker the oldest work that this one has. False if there
/// is none.
INLINE bool deal(Dealer *dealer) {
  Strand *strand = &dealer->strand;
  if (!strand->worker.oldest && !splitStack(strand))
    return false;
  shareWork(&strand->worker);
  return true;
}

INLINE void countBusy(Dealer *dealer, int32_t change) {
  if (dealer->strand.measure != TileMeasureTasks)
    return;
  raiseRelaxed(&dealer->strand.call->mostAtOnce,
               addRelaxed(&getTeam(dealer)->busy.value, change) + change);
  addWideRelaxed(&dealer->strand.call->tasks, change > 0);
}

/// The first worker to come starts the program.
INLINE void joinTeam(Dealer *dealer) {
  if (swapAcquire(&getTeam(dealer)->hasStarted.value, true))
    return;
  countBusy(dealer, 1);
  startProgram(&dealer->strand);
}

/// Null if there is no task yet.
INLINE Task *checkMailbox(Dealer *dealer) {
  uint32_t *mailbox = getMailbox(dealer, dealer->number);
  if (!dealer->isIdle) {
    dealer->isIdle = true;
    storeRelaxed(mailbox, Idle);
    return 0;
  }
  if (loadRelaxed(mailbox) < FirstMail)
    return 0;
  dealer->isIdle = false;
  return getRecord(&dealer->strand.worker,
                   swapAcquire(mailbox, Busy) - FirstMail);
}

/// Ends the present task if it cannot go on, and looks for another if there is
/// none. False if the worker is idle.
INLINE bool findWork(Dealer *dealer) {
  Strand *strand = &dealer->strand;
  if (canGoOn(strand))
    return true;
  if (strand->top) {
    countBusy(dealer, -1);
    endTask(strand);
  }
  Task *task = strand->worker.newest;
  if (task)
    forget(&strand->worker, task);
  else if (!(task = checkMailbox(dealer)))
    return false;
  countBusy(dealer, 1);
  startTask(strand, task);
  return true;
}

#endif // TILE_LIB_TASKS_LIBRARY_DEALING_H
