#include "startup.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "fail.h"

static void explain_illegal_instruction(int signal_number) {
    static const char message[] =
        "offbench: illegal instruction: this program was built for another kind of CPU. Build it "
        "on this machine, or with HOST_ARCH=x86-64-v2.\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_MACHINE);
}

BEFORE_OPENMP static void prepare_process(void) {
    signal(SIGILL, explain_illegal_instruction);
    signal(SIGXFSZ, SIG_IGN); // let a file-size limit show as a failed write
    // With LLVM's hidden helper threads, about one `target nowait` graph in 30 aborts.
    setenv("LIBOMP_USE_HIDDEN_HELPER_TASK", "0", true);
    // Left at 8, their unused slots overflow the runtime's thread table in a wide team.
    setenv("LIBOMP_NUM_HIDDEN_HELPER_THREADS", "0", true);
    // Otherwise glibc keeps freed arrays of up to 32 MiB, and a sweep outgrows what it declared.
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    // A task's teams are nested in the parallel region that runs the graph.
    setenv("OMP_MAX_ACTIVE_LEVELS", "4", false);
}

bool offload_is_disabled(void) {
    const char *policy = getenv("OMP_TARGET_OFFLOAD");
    return policy && strcasecmp(policy, "disabled") == 0;
}
