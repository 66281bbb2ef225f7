// The functions of PMSIS that pmsis.rules calls. Most are inline in its
// headers, and so have no symbol. Compile this with the PULP SDK.

#include "pmsis.h"

int tilePmsisGetCore(void) { return pi_core_id(); }
int tilePmsisGetTeamSize(void) { return pi_cl_team_nb_cores(); }
int tilePmsisGetClusterSize(void) { return pi_cl_cluster_nb_cores(); }
void tilePmsisBarrier(void) { pi_cl_team_barrier(); }
void tilePmsisEnter(void) { pi_cl_team_critical_enter(); }
void tilePmsisExit(void) { pi_cl_team_critical_exit(); }

void tilePmsisFork(int cores, void (*region)(void *), void *data) {
  pi_cl_team_fork(cores, region, data);
}
