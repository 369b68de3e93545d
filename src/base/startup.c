#include "startup.h"

#include <ctype.h>
#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fail.h"

static Start start;
const Start *const STARTED = &start;

static void remember_start(int count, char **arguments, char **environment) {
    size_t variables = 0;
    while (environment[variables])
        variables++;
    start.arguments = arguments;
    start.environment = allocate_or_fail(variables + 1, sizeof *environment);
    memcpy(start.environment, environment, variables * sizeof *environment);
    sched_getaffinity(0, sizeof start.cpus, &start.cpus);
}

// The loader calls this before the constructors of all libraries.
__attribute__((section(".preinit_array"), used)) static typeof(remember_start) *const first_call =
    remember_start;

static bool is_for_openmp(const char *variable) {
    static const char *const PREFIXES[] = {"OMP_", "KMP_", "GOMP_", "LIBOMP"};
    for (size_t p = 0; p < sizeof PREFIXES / sizeof *PREFIXES; p++)
        if (strncmp(variable, PREFIXES[p], strlen(PREFIXES[p])) == 0)
            return strchr(variable, '=');
    return false;
}

static bool is_blank(const char *variable) {
    const char *value = strchr(variable, '=') + 1;
    return value[strspn(value, " \t")] == '\0';
}

const char *openmp_settings(void) {
    static char text[2048];
    text[0] = '\0';
    for (char **variable = start.environment; *variable; variable++)
        if (is_for_openmp(*variable) && !is_blank(*variable))
            snprintf(text + strlen(text), sizeof text - strlen(text), "%s%s", *text ? " " : "",
                     *variable);
    for (char *at = text; *at; at++)
        *at = isascii(*at) ? *at : '?'; // a record is UTF-8, and a shell's text need not be
    return text;
}

// A job script that exports a variable which is not set means to set nothing.
static void drop_blank_settings(void) {
    for (char **variable = start.environment; *variable; variable++)
        if (is_for_openmp(*variable) && is_blank(*variable)) {
            char name[128];
            snprintf(name, sizeof name, "%.*s", (int)strcspn(*variable, "="), *variable);
            unsetenv(name);
        }
}

// LLVM's runtime aborts on a list that it cannot read.
static void require_thread_counts(void) {
    const char *text = getenv("OMP_NUM_THREADS");
    for (char *end = (char *)text; end && *end; end += *end == ',') {
        const long count = strtol(end, &end, 10);
        end += strspn(end, " \t");
        if (count < 1 || count > 32768 || strchr(text, '+') || (*end && *end != ','))
            fail(EXIT_USAGE, "OMP_NUM_THREADS is '%s', which is not a number of threads", text);
    }
}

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
    // Records keep their decimal points, even if a workload calls setlocale.
    uselocale(newlocale(LC_ALL_MASK, "C", 0));
    drop_blank_settings();
    require_thread_counts();
    // Or the number of threads would follow the machine's load, and no record could state it.
    setenv("OMP_DYNAMIC", "false", true);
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
