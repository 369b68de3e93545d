#include "streams.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/startup.h"

static FILE *set_aside;
static int given_output = STDOUT_FILENO;

static bool is_closed(int descriptor) {
    return fcntl(descriptor, F_GETFD) < 0;
}

// This early, because a library or a workload may print from a constructor.
BEFORE_OPENMP static void prepare_streams(void) {
    if (is_closed(STDOUT_FILENO))
        fail(EXIT_USAGE, "standard output is closed; send it to /dev/null instead");
    // Or the next file to be opened would take the number, and receive the messages.
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (is_closed(descriptor))
            (void)!open("/dev/null", O_RDWR);
    for (char **argument = STARTED->arguments; *argument && !set_aside; argument++)
        if (strcmp(*argument, "--json") == 0) {
            given_output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
            set_aside = fdopen(given_output, "w");
            dup2(STDERR_FILENO, STDOUT_FILENO);
        }
    // So that what a workload printed just before a crash is not lost.
    setvbuf(stdout, NULL, _IOLBF, 0);
}

FILE *json_stream(void) {
    return set_aside ? set_aside : stdout;
}

void streams_restore(void) {
    dup2(given_output, STDOUT_FILENO);
}
