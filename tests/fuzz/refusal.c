// The linker's --wrap sends the harness's calls of these functions here.
// NOLINTBEGIN(bugprone-reserved-identifier)
#include "refusal.h"

#include <assert.h>
#include <sanitizer/allocator_interface.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/fail.h"

enum { MOST_HELD = 1 << 16 };

// What one call has taken. AddressSanitizer knows which of it was given back.
typedef struct {
    void *at[MOST_HELD];
    int count;
} Held;

static Held memory, streams;
static jmp_buf refused;
static bool is_parsing;

static void *hold(Held *held, void *taken) {
    if (is_parsing && held->count < MOST_HELD)
        held->at[held->count++] = taken;
    return taken;
}

void *__real_reallocarray(void *old, size_t count, size_t size);
FILE *__real_fopen(const char *path, const char *mode);

void *__wrap_allocate_or_fail(size_t count, size_t size) {
    return hold(&memory, calloc(count, size));
}

void *__wrap_reallocarray(void *old, size_t count, size_t size) {
    return hold(&memory, __real_reallocarray(old, count, size));
}

FILE *__wrap_fopen(const char *path, const char *mode) {
    return hold(&streams, __real_fopen(path, mode));
}

double __wrap_host_bytes_available(void) {
    return 1e6;
}

// The message is made, so that the sanitizers see its arguments.
void __wrap_fail(int status, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    assert(status == EXIT_USAGE && length > 0);
    longjmp(refused, 1);
}

void call_until_refused(void (*parse)(Input input), Input input) {
    is_parsing = true;
    if (!setjmp(refused))
        parse(input);
    is_parsing = false;
    for (; streams.count > 0; streams.count--)
        if (__sanitizer_get_ownership(streams.at[streams.count - 1]))
            fclose(streams.at[streams.count - 1]);
    for (; memory.count > 0; memory.count--)
        if (__sanitizer_get_ownership(memory.at[memory.count - 1]))
            free(memory.at[memory.count - 1]);
}
// NOLINTEND(bugprone-reserved-identifier)
