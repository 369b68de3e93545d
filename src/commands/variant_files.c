#include "variant_files.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "compile.h"
#include "library.h"

static VariantFile files[MOST_VARIANT_FILES];
static int file_count;

static const char *library; // of the point in hand

static bool is_reserved(const Workload *workload, const char *name) {
    return !*name || strcmp(name, "all") == 0 || variant_find(workload, name) >= 0;
}

// The file's name with so many of its folders, less its ending, in a form that --variant takes.
static char *name_from(const Workload *workload, const char *path, int folders) {
    const char *end = strrchr(path, '.'), *start = end;
    while (start > path && (start[-1] != '/' || folders-- > 0))
        start--;
    const size_t room = end - start + sizeof "./";
    char *name = allocate_or_fail(room, 1);
    snprintf(name, room, "%.*s", (int)(end - start), start);
    if (start == path && is_reserved(workload, name))
        snprintf(name, room, "./%.*s", (int)(end - start), start);
    for (char *letter = name; *letter; letter++)
        if (*letter == ',' || iscntrl((unsigned char)*letter))
            *letter = '_';
    return name;
}

static bool is_shared(char *const *names, int f) {
    for (int other = 0; other < file_count; other++)
        if (other != f && strcmp(names[other], names[f]) == 0)
            return true;
    return false;
}

// Each round, the names that are still shared take one folder more.
static void name_files(const Workload *workload) {
    static char *names[MOST_VARIANT_FILES];
    for (int folders = 0, left = file_count; left > 0; folders++) {
        for (int f = 0; f < file_count; f++) {
            free(names[f]);
            names[f] =
                files[f].name ? strdup(files[f].name) : name_from(workload, files[f].path, folders);
        }
        left = 0;
        for (int f = 0; f < file_count; f++) {
            const bool is_distinct = !is_shared(names, f) && !is_reserved(workload, names[f]);
            if (!is_distinct && folders > (int)strlen(files[f].path))
                fail(EXIT_USAGE,
                     "%s: the name '%s' is taken. Give each file once, or another name, as in "
                     "other=%s",
                     files[f].path, names[f], files[f].path);
            if (is_distinct && !files[f].name)
                files[f].name = strdup(names[f]);
            left += !is_distinct;
        }
    }
}

// FILE, or NAME=FILE.
static VariantFile file_of(const char *word, const char *flags) {
    const char *equals = access(word, F_OK) == 0 ? NULL : strchr(word, '=');
    const VariantFile file = {equals ? strndup(word, equals - word) : NULL,
                              equals ? equals + 1 : word, flags};
    require_source(file.path);
    return file;
}

void take_variant_files(Arguments *arguments, const Workload *workload) {
    if (!names_workload_file(*arguments->next) || registry_source())
        return;
    const char *flags = take_flags(arguments);
    for (; names_workload_file(*arguments->next); arguments->next++) {
        if (file_count == MOST_VARIANT_FILES)
            fail(EXIT_USAGE, "one run takes at most %d files", MOST_VARIANT_FILES);
        files[file_count++] = file_of(*arguments->next, flags);
    }
    // Someone who is still writing it should not have to wait for the other variants first.
    if (file_count == 1 && !files[0].name && !compile_one(files[0].path, flags))
        _exit(EXIT_USAGE);
    name_files(workload);
    registry_add_files(workload, files, file_count);
}

static bool refuse(const Point *point, Result *result, Status status, const char *why,
                   const char *more) {
    measure_nothing(point, result);
    result->lost = false;
    result->status = status;
    snprintf(result->reason, sizeof result->reason, "%s%s", why, more);
    return false;
}

bool variant_file_compile(Point *point, Result *result) {
    VariantFile *file = point->file;
    file->source = (UserSource){basename(file->path), file->flags};
    if (point->data == PIPELINED || point->settings->mpi)
        return refuse(point, result, SKIPPED,
                      "a variant from a file takes whole arrays, not pieces", "");
    library = compile_one(file->path, file->flags);
    if (!library)
        return refuse(point, result, FAIL, "it does not compile", "");
    file->source = library_source(library);
    return true;
}

bool variant_file_load(Point *point, Result *result) {
    const char *fault = library_open(library);
    const OfferedVariant offered = registry_offered_variant();
    if (fault)
        return refuse(point, result, FAIL, "it cannot be loaded: ", fault);
    if (!offered.workload || !offered.variant.run)
        return refuse(point, result, FAIL, "it does not end in REGISTER_VARIANT", "");
    if (strcmp(offered.workload, point->workload->name) != 0)
        return refuse(point, result, FAIL,
                      "it is a variant of another workload: ", offered.workload);
    point->variant.run = offered.variant.run;
    point->variant.declines = offered.variant.declines;
    return true;
}
