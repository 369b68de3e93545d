// offbench: runs, checks and times a workload, and prints records.
#include <stdio.h>
#include <string.h>

#include "base/build.h"
#include "base/fail.h"
#include "commands.h"
#include "output/output.h"

static int dispatch(Arguments *arguments) {
    static const struct {
        const char *name;
        int (*run)(Arguments *arguments);
    } COMMANDS[] = {{"list", command_list},        {"info", command_info},
                    {"hello", command_hello},      {"run", command_run},
                    {"starter", command_starter},  {"compile", command_compile},
                    {"ceilings", command_ceilings}};
    const char *name = arguments->command;
    if (strcmp(name, "--version") == 0) {
        printf("offbench %s (%s)\n", BUILD.version, BUILD.commit);
        return 0;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0 ||
        (strcmp(name, "run") != 0 && asks_for_help(arguments))) {
        print_help();
        return 0;
    }
    for (size_t c = 0; c < sizeof COMMANDS / sizeof *COMMANDS; c++)
        if (strcmp(name, COMMANDS[c].name) == 0)
            return COMMANDS[c].run(arguments);
    fail(EXIT_USAGE,
         "unknown command '%s'; the commands are list, info, hello, run, starter, compile and "
         "ceilings",
         name);
}

int main(int argc, char **argv) {
    if (argc < 2)
        fail(EXIT_USAGE, "usage: offbench list|info|hello|run|starter|compile|ceilings ...; see "
                         "offbench --help");
    const int status = dispatch(&(Arguments){.command = argv[1], .next = argv + 2});
    output_flush();
    return status;
}
