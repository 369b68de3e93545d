#include "registry.h"

#include <string.h>

#include "fail.h"

enum { MAX_WORKLOADS = 64 };

static const Workload *workloads[MAX_WORKLOADS + 1];
static int workload_count;
static UserSource user_source;

static struct {
    const Workload *workload;
    VariantFile *at;
    int count;
} files;
static OfferedVariant offered;

static const char *missing_field(const Workload *workload) {
    if (!workload->arrays)
        return "arrays";
    if (!workload->cost)
        return "cost";
    if (!workload->reference)
        return "reference";
    if (!(workload->size.initial >= 1))
        return "size.initial";
    if (workload->chaotic && !workload->expect)
        return "expect";
    for (int v = 1; v < variant_count(workload); v++)
        if (!variant_at(workload, v).run)
            return "variants[].run";
    for (int o = 0; o < option_count(workload); o++)
        if (workload->options[o].takes_file && !workload->options[o].choices)
            return "the choices of an option that takes a file";
    return NULL;
}

// The command line would give such an option's value to the harness, or the other way round.
static void reject_reserved_options(const Workload *workload) {
    static const char *const RESERVED[] = {
        "size",          "steps",       "block", "seed",    "threads", "variant", "data",
        "memory",        "load",        "save",  "json",    "out",     "verify",  "budget",
        "repeats",       "max-seconds", "force", "dry-run", "no-spin", "help",    "study-label",
        "machine-label", "device",      "mpi",   "pieces",  "burn-in", "cflags",  "run-once"};
    for (int o = 0; o < option_count(workload); o++)
        for (size_t r = 0; r < sizeof RESERVED / sizeof *RESERVED; r++)
            if (strcmp(workload->options[o].name, RESERVED[r]) == 0)
                fail(EXIT_USAGE, "workload %s cannot have an option --%s: offbench has its own",
                     workload->name, RESERVED[r]);
}

static void reject_long_lists(const Workload *workload) {
    if (workload->options[MAX_OPTIONS].name || workload->variants[MAX_VARIANTS].name ||
        workload->tasks[MAX_TASKS].name)
        fail(EXIT_USAGE,
             "workload %s has too many %s: the most are %d options, %d variants and %d tasks",
             workload->name,
             workload->options[MAX_OPTIONS].name ? "options"
             : workload->tasks[MAX_TASKS].name   ? "tasks"
                                                 : "variants",
             MAX_OPTIONS, MAX_VARIANTS, MAX_TASKS);
}

void registry_add(const Workload *workload) {
    if (!workload->name)
        fail(EXIT_USAGE, "a workload has no name");
    if (missing_field(workload))
        fail(EXIT_USAGE, "workload %s does not set %s", workload->name, missing_field(workload));
    reject_long_lists(workload);
    reject_reserved_options(workload);
    if (registry_find(workload->name))
        fail(EXIT_USAGE, "two workloads are named %s", workload->name);
    if (workload_count == MAX_WORKLOADS)
        fail(EXIT_USAGE, "a program holds at most %d workloads", MAX_WORKLOADS);
    int place = workload_count++;
    for (; place > 0 && strcmp(workloads[place - 1]->name, workload->name) > 0; place--)
        workloads[place] = workloads[place - 1];
    workloads[place] = workload;
}

void registry_start_over(UserSource source) {
    while (workload_count > 0)
        workloads[--workload_count] = NULL;
    user_source = source;
}

const UserSource *registry_source(void) {
    return user_source.names ? &user_source : NULL;
}

const Workload *registry_at(int index) {
    return workloads[index];
}

const Workload *registry_find(const char *name) {
    for (int w = 0; w < workload_count; w++)
        if (strcmp(workloads[w]->name, name) == 0)
            return workloads[w];
    return NULL;
}

void registry_add_files(const Workload *workload, VariantFile *list, int count) {
    files.workload = workload;
    files.at = list;
    files.count = count;
}

void registry_offer_variant(const char *workload, Variant variant) {
    offered = (OfferedVariant){workload, variant};
}

OfferedVariant registry_offered_variant(void) {
    return offered;
}

int own_variant_count(const Workload *workload) {
    int count = 0;
    while (count < MAX_VARIANTS && workload->variants[count].name)
        count++;
    return count + 1;
}

int variant_count(const Workload *workload) {
    return own_variant_count(workload) + (workload == files.workload ? files.count : 0);
}

VariantFile *variant_file(const Workload *workload, int index) {
    const int own = own_variant_count(workload);
    return index >= own ? &files.at[index - own] : NULL;
}

Variant variant_at(const Workload *workload, int index) {
    if (variant_file(workload, index))
        return (Variant){.name = variant_file(workload, index)->name};
    if (index > 0)
        return workload->variants[index - 1];
    return (Variant){.name = "reference",
                     .idea = "Sequential C on one CPU core: the baseline.",
                     .run = workload->reference,
                     .fixed_team = true};
}

int variant_find(const Workload *workload, const char *name) {
    for (int v = 0; v < variant_count(workload); v++) {
        const char *own = variant_at(workload, v).name;
        if (own && strcmp(own, name) == 0)
            return v;
    }
    return -1;
}

int default_variant(const Workload *workload) {
    const int tuned = variant_find(workload, "tuned");
    return tuned >= 0 ? tuned : own_variant_count(workload) - 1;
}

int option_count(const Workload *workload) {
    int count = 0;
    while (count < MAX_OPTIONS && workload->options[count].name)
        count++;
    return count;
}

int task_count(const Workload *workload) {
    int count = 0;
    while (count < MAX_TASKS && workload->tasks[count].name)
        count++;
    return count;
}
