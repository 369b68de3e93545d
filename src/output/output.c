#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/fail.h"
#include "streams.h"

const char *output_study, *output_machine;
static int file = -1;

void output_open(const Settings *settings) {
    if (!settings->out)
        return;
    file = open(settings->out, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    struct statvfs disk;
    if (file < 0)
        fail(EXIT_USAGE, "cannot write %s: %s", settings->out, strerror(errno));
    if (fstatvfs(file, &disk) == 0 && disk.f_blocks > 0 && disk.f_bfree == 0)
        fail(EXIT_USAGE, "cannot write %s: %s", settings->out, strerror(ENOSPC));
}

static bool write_all(const char *text) {
    while (*text) {
        const ssize_t written = write(file, text, strlen(text));
        if (written <= 0)
            return false;
        text += written;
    }
    return true;
}

static void append(const char *path, const char *line) {
    flock(file, LOCK_EX);
    const off_t size = lseek(file, 0, SEEK_END);
    char last = '\n';
    const bool was_cut_off = size > 0 && pread(file, &last, 1, size - 1) == 1 && last != '\n';
    if ((was_cut_off && !write_all("\n")) || !write_all(line)) {
        const int cause = errno;
        (void)!ftruncate(file, size);
        fail(EXIT_USAGE, "cannot write %s: %s; its earlier records are intact", path,
             strerror(cause));
    }
    flock(file, LOCK_UN);
}

void output_record(const Settings *settings, Json *record) {
    if (output_study)
        json_text(record, "study", output_study);
    if (output_machine)
        json_text(record, "machine", output_machine);
    char *line = json_end(record);
    if (settings->json)
        fputs(line, json_stream());
    if (file >= 0)
        append(settings->out, line);
    free(line);
    output_flush();
}

void output_flush(void) {
    if (fflush(json_stream()) != 0 || ferror(json_stream()))
        fail(EXIT_USAGE, "cannot write to standard output: %s", strerror(errno));
}

void output_progress(const char *text) {
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r\033[K%.78s", text);
}
