// The part of PMSIS that the shim calls, on the host's threads. OMP_NUM_THREADS
// is the size of the cluster. As on a cluster, the lock is not recursive and a
// fork cannot be nested; here either ends the program.

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

// NOLINTBEGIN(readability-identifier-naming)
static _Thread_local int core, holdsLock;
static int teamSize = -1, isForked;
static pthread_barrier_t teamBarrier;
static pthread_mutex_t teamLock = PTHREAD_MUTEX_INITIALIZER;
static void (*teamEntry)(void *);
static void *teamData;

static inline int pi_core_id(void) { return core; }
static inline int pi_cl_team_nb_cores(void) { return teamSize; }

static inline int pi_cl_cluster_nb_cores(void) {
  const char *text = getenv("OMP_NUM_THREADS");
  return text ? atoi(text) : 8;
}

static inline void pi_cl_team_barrier(void) {
  if (!isForked)
    abort();
  pthread_barrier_wait(&teamBarrier);
}

static inline void pi_cl_team_critical_enter(void) {
  if (holdsLock++)
    abort();
  pthread_mutex_lock(&teamLock);
}

static inline void pi_cl_team_critical_exit(void) {
  --holdsLock;
  pthread_mutex_unlock(&teamLock);
}

static void *runCore(void *number) {
  core = (int)(intptr_t)number;
  teamEntry(teamData);
  return NULL;
}

static inline void pi_cl_team_fork(int cores, void (*entry)(void *),
                                   void *data) {
  if (isForked++ || cores < 1 || cores > pi_cl_cluster_nb_cores())
    abort();
  teamSize = cores, teamEntry = entry, teamData = data;
  pthread_barrier_init(&teamBarrier, NULL, cores);
  pthread_t threads[cores];
  for (intptr_t number = 1; number < cores; ++number)
    if (pthread_create(&threads[number], NULL, runCore, (void *)number))
      abort();
  entry(data);
  for (int number = 1; number < cores; ++number)
    pthread_join(threads[number], NULL);
  pthread_barrier_destroy(&teamBarrier);
  isForked = 0;
}
// NOLINTEND(readability-identifier-naming)
