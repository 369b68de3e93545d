// The workloads linked into this program, or else those of a user's library, in alphabetical order.
#pragma once

#include "workload.h"

const Workload *registry_at(int index); // NULL after the last
const Workload *registry_find(const char *name);

typedef struct {
    const char *names, *flags; // of the files, without their folders; --cflags
    const char *digest;        // of their text, the flags and this program
} UserSource;

// Forgets the workloads so far: those that follow are from `source`.
void registry_start_over(UserSource source);
const UserSource *registry_source(void); // NULL for linked workloads

// A user's variant of a built-in workload. Its kernel is loaded only when its turn comes.
typedef struct {
    const char *name, *path, *flags;
    UserSource source; // once it has been compiled
} VariantFile;

void registry_add_files(const Workload *workload, VariantFile *list, int count);

// What the last REGISTER_VARIANT said.
typedef struct {
    const char *workload; // NULL if there was none
    Variant variant;
} OfferedVariant;

OfferedVariant registry_offered_variant(void);

// A workload's variants: `reference` as number 0, then its own, and then those from files.
int own_variant_count(const Workload *workload);
int variant_count(const Workload *workload);
VariantFile *variant_file(const Workload *workload, int index); // NULL for one of its own
Variant variant_at(const Workload *workload, int index);
int variant_find(const Workload *workload, const char *name); // -1 when there is none
int default_variant(const Workload *workload);

int option_count(const Workload *workload);
int task_count(const Workload *workload);
