//===- Pool.c - A team of threads for OpenMP code -------------------------===//

#define _GNU_SOURCE
#include "tile-c/Pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CacheLine = 64, MaxThreads = 1024, QueuedTasksPerThread = 32 };

/// Many times what it takes to sleep and be woken.
static const double spinSeconds = 1e-3;

/// Something that happens again and again, and can be waited for.
typedef struct {
  _Alignas(CacheLine) atomic_uint times;
  atomic_int sleepers;
  pthread_mutex_t mutex;
  pthread_cond_t woken;
} Event;

typedef struct Task {
  TilePoolFunction function;
  struct Task *parent, *next;
  /// Those that have not finished.
  atomic_int children;
  /// One until it has finished, and one for each child that is not yet freed.
  atomic_int references;
  max_align_t data[];
} Task;

/// A thread's part in the team's region.
typedef struct {
  int number;
  /// The iterations of the loops that it has left.
  int64_t passed;
  Task *task;
} Member;

static struct {
  atomic_bool isBusy, maySpin;
  int numWorkers, size, askedThreads;
  TilePoolFunction region;
  void *data;
  /// For each worker, the start of a region.
  Event *starts[MaxThreads];
  /// The iterations handed out in this region. It only grows, so a thread can
  /// go on to the next loop while others are still in the last.
  _Alignas(CacheLine) _Atomic int64_t claimed;
  /// The threads and the tasks that the barrier still waits for.
  _Alignas(CacheLine) atomic_int outstanding;
  atomic_uint phase;
  /// A barrier has opened, or a task was queued or has finished.
  Event progress;
  pthread_mutex_t queueMutex;
  Task *queue;
  atomic_int numQueued;
} team;

static pthread_once_t setUpOnce = PTHREAD_ONCE_INIT;
static int numCores, defaultThreads;
/// 0 for the default. A region inherits it, and cannot change it for its
/// caller.
static _Thread_local int askedThreads;
/// Null on a thread that is alone.
static _Thread_local Member *member;

double tilePoolGetTime(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void initializeEvent(Event *event) {
  atomic_init(&event->times, 0);
  atomic_init(&event->sleepers, 0);
  pthread_mutex_init(&event->mutex, NULL);
  pthread_cond_init(&event->woken, NULL);
}

static void announce(Event *event) {
  ++event->times;
  if (event->sleepers == 0)
    return;
  pthread_mutex_lock(&event->mutex);
  pthread_cond_broadcast(&event->woken);
  pthread_mutex_unlock(&event->mutex);
}

/// Returns once `event` has happened more than `seen` times.
static void awaitEvent(Event *event, unsigned seen) {
  for (double end = 0; team.maySpin; sched_yield()) {
    for (int turn = 0; turn < 4000; ++turn)
      if (event->times != seen)
        return;
    double now = tilePoolGetTime();
    end = end ? end : now + spinSeconds;
    if (now > end)
      break;
  }
  pthread_mutex_lock(&event->mutex);
  ++event->sleepers;
  while (event->times == seen)
    pthread_cond_wait(&event->woken, &event->mutex);
  --event->sleepers;
  pthread_mutex_unlock(&event->mutex);
}

/// Also runs in the child of a fork, which has none of the workers.
static void resetTeam(void) {
  team.isBusy = false;
  team.numWorkers = 0;
  team.queue = NULL;
  team.numQueued = 0;
  initializeEvent(&team.progress);
  pthread_mutex_init(&team.queueMutex, NULL);
}

static void setUp(void) {
  cpu_set_t allowed;
  numCores =
      sched_getaffinity(0, sizeof(allowed), &allowed) ? 1 : CPU_COUNT(&allowed);
  const char *text = getenv("OMP_NUM_THREADS");
  long asked = text ? strtol(text, NULL, 10) : 0;
  asked = asked > 0 ? asked : numCores;
  defaultThreads = asked < MaxThreads ? (int)asked : MaxThreads;
  resetTeam();
  pthread_atfork(NULL, NULL, resetTeam);
}

int tilePoolGetMaxThreads(void) {
  pthread_once(&setUpOnce, setUp);
  return askedThreads ? askedThreads : defaultThreads;
}

void tilePoolSetMaxThreads(int threads) {
  if (threads > 0)
    askedThreads = threads < MaxThreads ? threads : MaxThreads;
}

int tilePoolGetThreadNumber(void) { return member ? member->number : 0; }
int tilePoolGetTeamSize(void) { return member ? team.size : 1; }

/// A thread has come to the barrier, or a task has finished.
static void countDown(void) {
  if (--team.outstanding > 0)
    return;
  team.outstanding = team.size;
  ++team.phase;
  announce(&team.progress);
}

static void runTask(Task *task) {
  Task *interrupted = member->task;
  member->task = task;
  task->function(task->data);
  member->task = interrupted;
  if (--task->parent->children == 0)
    announce(&team.progress);
  // A thread's own task lies on its stack, and never gives up its reference.
  while (--task->references == 0) {
    Task *parent = task->parent;
    free(task);
    task = parent;
  }
  countDown();
}

static bool descendsFrom(const Task *task, const Task *ancestor) {
  while (task && task != ancestor)
    task = task->parent;
  return task;
}

/// Runs the newest task of this `phase` that descends from `ancestor`, if one
/// is given: another could want a lock that the ancestor holds.
static bool runQueuedTask(unsigned phase, const Task *ancestor) {
  if (team.numQueued == 0)
    return false;
  pthread_mutex_lock(&team.queueMutex);
  Task **link = &team.queue;
  while (*link && ancestor && !descendsFrom(*link, ancestor))
    link = &(*link)->next;
  Task *task = team.phase == phase ? *link : NULL;
  if (task) {
    *link = task->next;
    --team.numQueued;
  }
  pthread_mutex_unlock(&team.queueMutex);
  if (!task)
    return false;
  runTask(task);
  return true;
}

void tilePoolBarrier(void) {
  if (!member)
    return;
  unsigned phase = team.phase;
  countDown();
  for (unsigned seen; seen = team.progress.times, team.phase == phase;)
    if (!runQueuedTask(phase, NULL))
      awaitEvent(&team.progress, seen);
}

void tilePoolWaitForChildren(void) {
  if (!member)
    return;
  Task *task = member->task;
  for (unsigned seen; seen = team.progress.times, task->children > 0;)
    if (!runQueuedTask(team.phase, task))
      awaitEvent(&team.progress, seen);
}

void tilePoolSpawn(TilePoolFunction function, void *data, size_t bytes,
                   int mayWait) {
  if (!member) {
    function(data);
    return;
  }
  Task *task = malloc(sizeof(Task) + bytes);
  if (!task)
    abort();
  task->function = function;
  task->parent = member->task;
  atomic_init(&task->children, 0);
  atomic_init(&task->references, 1);
  memcpy(task->data, data, bytes);
  ++task->parent->children;
  ++task->parent->references;
  ++team.outstanding;
  if (!mayWait || team.numQueued >= QueuedTasksPerThread * team.size) {
    runTask(task);
    return;
  }
  pthread_mutex_lock(&team.queueMutex);
  task->next = team.queue;
  team.queue = task;
  ++team.numQueued;
  pthread_mutex_unlock(&team.queueMutex);
  announce(&team.progress);
}

int tilePoolClaim(int64_t count, int64_t chunk, int isGuided, int64_t *first,
                  int64_t *end) {
  if (!member) {
    *first = *end;
    *end = count;
    return *first < count;
  }
  int64_t next = team.claimed, size;
  do {
    int64_t left = member->passed + count - next;
    if (left <= 0) {
      member->passed += count;
      return 0;
    }
    size = isGuided ? left / team.size / 2 + 1 : 1;
    size = size > chunk ? size : chunk;
    size = size < left ? size : left;
  } while (!atomic_compare_exchange_weak(&team.claimed, &next, next + size));
  *first = next - member->passed;
  *end = *first + size;
  return 1;
}

int tilePoolClaimSingle(void) {
  if (!member)
    return 1;
  int64_t turn = member->passed++;
  return atomic_compare_exchange_strong(&team.claimed, &turn, turn + 1);
}

static void takePart(int number) {
  Task own = {.references = 1};
  Member self = {.number = number, .task = &own};
  member = &self;
  askedThreads = team.askedThreads;
  team.region(team.data);
  tilePoolBarrier();
  member = NULL;
}

static void *work(void *number) {
  Event *start = team.starts[(intptr_t)number];
  for (unsigned seen = 0;; ++seen) {
    awaitEvent(start, seen);
    takePart((int)(intptr_t)number);
  }
}

static bool addWorker(void) {
  intptr_t number = team.numWorkers + 1;
  if (!team.starts[number] &&
      !(team.starts[number] = aligned_alloc(CacheLine, sizeof(Event))))
    return false;
  initializeEvent(team.starts[number]);
  pthread_t thread;
  if (pthread_create(&thread, NULL, work, (void *)number))
    return false;
  pthread_detach(thread);
  ++team.numWorkers;
  return true;
}

void tilePoolFork(TilePoolFunction region, void *data, int threads) {
  int most = tilePoolGetMaxThreads(), asked = askedThreads;
  threads = threads <= 0 ? most : threads < MaxThreads ? threads : MaxThreads;
  if (threads == 1 || atomic_exchange(&team.isBusy, true)) {
    Member *outer = member;
    member = NULL;
    region(data);
    member = outer;
    askedThreads = asked;
    return;
  }
  team.maySpin = threads <= numCores;
  while (team.numWorkers < threads - 1 && addWorker())
    continue;
  team.size = team.numWorkers < threads ? team.numWorkers + 1 : threads;
  team.region = region;
  team.data = data;
  team.askedThreads = asked;
  team.claimed = 0;
  team.outstanding = team.size;
  for (int number = 1; number < team.size; ++number)
    announce(team.starts[number]);
  takePart(0);
  askedThreads = asked;
  team.isBusy = false;
}
