#include <stdio.h>

#include "base/files.h"
#include "base/registry.h"
#include "commands.h"
#include "sweep.h"

void print_help(void) {
    puts(
        "offbench runs, checks and times kernels written in C with OpenMP target offload.\n"
        "\n"
        "Usage:\n"
        "  offbench list [--json]        workloads, variants and parameters\n"
        "  offbench list WORKLOAD ... --json\n"
        "                                one, with the values, shapes and costs for run's options\n"
        "  offbench info [--json]        device, memory and toolchain, or why a GPU is not usable\n"
        "  offbench hello [--block B]    each thread of one team prints its id\n"
        "  offbench run WORKLOAD ...     see offbench run WORKLOAD --help\n"
        "  offbench starter WORKLOAD     prints a plain kernel, as a start for your own variant\n"
        "  offbench run WORKLOAD FILE.c ...\n"
        "                                checks and times such files, beside naive and tuned\n"
        "  offbench run FILE.c ... [--cflags FLAGS] ...\n"
        "                                a workload of your own, compiled on first use\n"
        "  offbench compile FILE.c ... [--cflags FLAGS] [--out NAME.so]\n"
        "                                only compiles it, and shows the compiler's remarks\n"
        "  offbench ceilings [--json] [--out FILE] [--budget SECONDS] [--no-spin]\n"
        "                                measures bandwidth, arithmetic peaks, PCIe and launch\n"
        "\n"
        "Examples:\n"
        "  offbench run crunch --variant all --size 20000\n"
        "  offbench run saxpy --size 1Ki:64Mi:x4 --data resident,copy --out saxpy.jsonl\n"
        "\n"
        "Exit status: 0 all passed or were skipped with a reason; 1 a result was wrong;\n"
        "2 bad usage or input; 3 this machine cannot do it.");
}

void print_parameter(const Parameter *parameter) {
    char usage[300];
    snprintf(usage, sizeof usage, "--%s %s", parameter->name,
             parameter->choices ? choices_text(parameter)
             : parameter->real  ? "X"
                                : "N");
    printf("  %-26s %s ", usage, parameter->help ? parameter->help : "");
    if (parameter->choices)
        printf("(default %s)\n", parameter->choices[(int)parameter->initial]);
    else
        printf("(default %.15g)\n", parameter->initial);
}

void print_run_help(const Workload *workload) {
    const char *name = registry_source() ? registry_source()->names
                       : workload        ? workload->name
                                         : "saxpy";
    if (workload) {
        printf("Usage: offbench run %s [OPTIONS]\n%s\n\n", name,
               workload->summary ? workload->summary : "");
        Sweep sweep;
        sweep_describe(&sweep, workload);
        for (int axis = 0; axis < AXES; axis++)
            if (sweep.parameters[axis].name)
                print_parameter(&sweep.parameters[axis]);
        sweep_free(&sweep);
    } else {
        puts(
            "Usage: offbench run WORKLOAD [--variant NAME|all] [--size N] [--steps K] [--block B]\n"
            "         [--data resident|copy|pipelined] [--memory pinned|pageable] [--seed S] "
            "[--threads N]\n"
            "offbench list names the workloads; offbench run WORKLOAD --help adds their own "
            "options.");
    }
    printf(
        "Each of those takes a list (16,32,64) or a range (1e4:1e5:1e4, 1Ki:1Mi:x4); the run is\n"
        "their product. --size max is the largest that fits.\n"
        "\n"
        "  --cflags FLAGS             for the compiler and linker, where .c files are named\n"
        "  --load DIR                 take each input from DIR/NAME.npy, and the size from its "
        "shape\n"
        "  --save DIR                 write inputs and outputs as they stand after --steps steps\n"
        "  --json                     print records (JSON Lines), not a table\n"
        "  --out FILE                 append the records to FILE\n"
        "  --study-label TEXT, --machine-label TEXT\n"
        "                             add `study` or `machine` to the records\n"
        "  --verify auto|full         full checks every element and step, however long it takes\n"
        "  --budget SECONDS           for a point's timed runs, unless steady sooner (default %g)\n"
        "  --repeats N                make exactly N timed runs\n"
        "  --max-seconds SECONDS      refuse or stop a run that takes longer (default %g;\n"
        "                             %g beside variants from files)\n"
        "  --force                    run it anyway\n"
        "  --dry-run                  report each point's cost, and run nothing\n"
        "  --run-once                 one run with plain map clauses and no check, for other "
        "tools\n"
        "  --pieces N                 for --data pipelined (default: chosen by the size)\n"
        "  --burn-in SECONDS          first run each point this long, and check every result\n"
        "  --mpi                      spread the problem over the ranks of mpiexec or srun\n"
        "  --device N                 the GPU, counted from 0; also for info, hello and ceilings\n"
        "  --no-spin                  sleep while a GPU kernel runs; frees a core, adds latency\n"
        "\n"
        "Examples:\n",
        DEFAULT_SETTINGS.budget_seconds, DEFAULT_SETTINGS.limit_seconds, LIMIT_FOR_FILES);
    printf("  offbench run %s --variant all\n"
           "  offbench run %s --block 16:256:x2 --data resident,copy --out records.jsonl\n",
           name, name);
}
