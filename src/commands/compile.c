#include "compile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/build.h"
#include "base/fail.h"
#include "base/startup.h"
#include "commands.h"
#include "library.h"

enum { MOST_SOURCES = 256, SCRIPT_WORDS = 4 };

static const char *suffix_of(const char *path) {
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot : "";
}

static bool is_one_of(const char *suffix, const char *list) {
    char word[32];
    snprintf(word, sizeof word, " %s ", suffix);
    return *suffix && strstr(list, word);
}

bool is_library(const char *path) {
    return is_one_of(suffix_of(path), " .so ");
}

void require_source(const char *path) {
    const char *suffix = suffix_of(path);
    if (is_one_of(suffix, " .cpp .cc .cxx .c++ .C .cu .hip .f .f90 .F .F90 "))
        fail(EXIT_USAGE,
             "%s: a workload is written in C, in files that end in .c; offbench does not compile "
             "C++, CUDA or Fortran",
             path);
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        fail(EXIT_USAGE, "%s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode) || !is_one_of(suffix, " .c .so "))
        fail(EXIT_USAGE, "%s: name the workload's .c files; its headers are found from those",
             path);
}

static char **copy_without(char *const *words, const char *prefix) {
    size_t count = 0;
    while (words[count])
        count++;
    char **copy = allocate_or_fail(count + 1, sizeof *copy);
    for (char **next = copy; *words; words++)
        if (!prefix || strncmp(*words, prefix, strlen(prefix)) != 0)
            *next++ = *words;
    return copy;
}

// It may stand anywhere among the options, and more than once.
const char *take_flags(Arguments *arguments) {
    // A fresh start after a crash needs the arguments as they were given.
    static char **own;
    arguments->next = own = copy_without(arguments->next, NULL);
    static char flags[8192];
    char **kept = arguments->next;
    for (Arguments rest = *arguments; *rest.next;) {
        const bool is_apart = strcmp(*rest.next, "--cflags") == 0 && rest.next[1];
        const char *text = is_apart ? rest.next[1] : take_value(&rest, "cflags");
        rest.next += is_apart ? 2 : 0; // take_value would refuse a flag that starts with --
        const size_t length = strlen(flags);
        if (!text)
            *kept++ = *rest.next++;
        else if (snprintf(flags + length, sizeof flags - length, "%s%s", length ? " " : "", text) >=
                 (int)(sizeof flags - length))
            fail(EXIT_USAGE, "--cflags holds at most %zu characters", sizeof flags - 1);
    }
    *kept = NULL;
    return flags;
}

static char *script_path(void) {
    static char path[PATH_MAX + 16];
    if (!realpath("/proc/self/exe", path))
        fail(EXIT_MACHINE, "cannot find this program's own folder: %s", strerror(errno));
    snprintf(path + strlen(path), sizeof path - strlen(path), ".compile");
    return path;
}

// NULL if the files do not compile. The script says why it fails.
static const char *run_script(char **words) {
    static char library[PATH_MAX];
    int ends[2], status = 0;
    pid_t child;
    posix_spawn_file_actions_t actions;
    if (pipe2(ends, O_CLOEXEC) != 0)
        fail(EXIT_MACHINE, "cannot start the compiler: %s", strerror(errno));
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    // A profiler that was loaded into offbench is not to watch the compiler.
    char **environment = copy_without(STARTED->environment, "LD_PRELOAD=");
    const int error = posix_spawn(&child, words[0], &actions, NULL, words, environment);
    if (error)
        fail(EXIT_MACHINE, "this copy of offbench cannot compile: %s: %s", words[0],
             strerror(error));
    posix_spawn_file_actions_destroy(&actions);
    free(environment);
    close(ends[1]);
    waitpid(child, &status, 0); // a path fits in the pipe
    const ssize_t length = read(ends[0], library, sizeof library - 1);
    library[larger(length, 0)] = '\0';
    close(ends[0]);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_USAGE)
        return NULL;
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_MACHINE)
        _exit(EXIT_MACHINE);
    if (!*library)
        fail(EXIT_MACHINE, "%s ended without making a library", words[0]);
    return library;
}

const char *take_and_compile(Arguments *arguments) {
    const char *flags = take_flags(arguments);
    char *words[SCRIPT_WORDS + MOST_SOURCES + 1] = {script_path(), (char *)PROGRAM_DIGEST,
                                                    (char *)flags, (char *)arguments->command};
    int count = 0;
    const char *library = NULL;
    for (; *arguments->next && names_workload_file(*arguments->next); arguments->next++) {
        require_source(*arguments->next);
        if (count == MOST_SOURCES)
            fail(EXIT_USAGE, "a workload has at most %d files", MOST_SOURCES);
        words[SCRIPT_WORDS + count++] = *arguments->next;
        library = is_library(*arguments->next) ? *arguments->next : library;
    }
    if (library && (count > 1 || *flags))
        fail(EXIT_USAGE,
             "%s is compiled already, so it takes no other files and no --cflags; a "
             "library to link with belongs in --cflags",
             library);
    library = library ? library : run_script(words);
    if (!library)
        _exit(EXIT_USAGE);
    return library;
}

const char *compile_one(const char *path, const char *flags) {
    char *words[] = {script_path(), (char *)PROGRAM_DIGEST, (char *)flags,
                     "run",         (char *)path,           NULL};
    return is_library(path) ? path : run_script(words);
}

// By a rename, since a running offbench may have the earlier file loaded.
static void copy_library(const char *from, const char *to) {
    char draft[PATH_MAX + 32];
    snprintf(draft, sizeof draft, "%s.%d.part", to, getpid());
    const int source = open(from, O_RDONLY), copy = open(draft, O_WRONLY | O_CREAT | O_TRUNC, 0777);
    ssize_t moved = source < 0 || copy < 0 ? -1 : 1;
    while (moved > 0)
        moved = sendfile(copy, source, NULL, INT_MAX);
    if (moved == 0 && close(copy) == 0 && rename(draft, to) == 0)
        return;
    const int cause = errno;
    unlink(draft);
    fail(EXIT_USAGE, "cannot write %s: %s", to, strerror(cause));
}

int command_compile(Arguments *arguments) {
    if (!names_workload_file(*arguments->next))
        fail(EXIT_USAGE, "usage: offbench compile FILE.c... [--cflags FLAGS] [--out NAME.so]");
    const char *library = take_and_compile(arguments);
    const char *out = *arguments->next ? take_value(arguments, "out") : NULL;
    if (*arguments->next)
        reject_argument(arguments);
    if (out && !is_library(out))
        fail(EXIT_USAGE, "--out: a library's name ends in .so, and '%s' does not", out);
    // This finds a missing function or field now, not on a cluster's node.
    library_require(library);
    if (out)
        copy_library(library, out);
    puts(out ? out : library);
    return 0;
}
