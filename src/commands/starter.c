// Prints one of src/starters/, which the build has put into the program.
#include <stdio.h>
#include <string.h>

#include "base/fail.h"
#include "commands.h"
#include "sweep.h"

extern const char *const STARTERS[][2]; // a workload's name and its file's text, and then NULLs

int command_starter(Arguments *arguments) {
    const Workload *workload = take_workload(arguments);
    if (*arguments->next)
        reject_argument(arguments);
    for (int s = 0; STARTERS[s][0]; s++)
        if (strcmp(STARTERS[s][0], workload->name) == 0)
            return fputs(STARTERS[s][1], stdout) < 0 ? EXIT_USAGE : 0;
    fail(EXIT_USAGE, "%s came from WORKLOADS, so it has no starter", workload->name);
}
