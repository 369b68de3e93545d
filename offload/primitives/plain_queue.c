// The plain twin of nvidia/queue.c, for every other device: each kernel has finished when it
// returns.
#include "launch_queue.h"

bool launches_can_queue(void) {
    return false;
}

void run_queued(Kernel *chain, Problem *p) {
    chain(p);
}
