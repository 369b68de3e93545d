#include "heap.h"

#include <dlfcn.h>
#include <search.h>
#include <stdlib.h>

#include "footprints.h"
#include "stale.h"
#include "unwritten.h"

// Smaller ones are mostly single structs, whose padding and bit-fields are read unwritten.
enum { LEAST_MARKED = 256 };

void *__interceptor_malloc(size_t bytes);
void __interceptor_free(void *memory);
const void *__sanitizer_get_allocated_begin(const void *address);
size_t __sanitizer_get_allocated_size(const void *begin);
int __sanitizer_install_malloc_and_free_hooks(void (*)(const void *, size_t),
                                              void (*)(const void *));

_Thread_local size_t device_wants;

static Module libomp;
static void *for_kernels;
static Lock searching;
static _Thread_local bool is_searching; // a tree allocates too

Range allocation_holding(const void *address) {
    const char *begin = __sanitizer_get_allocated_begin(address);
    return begin ? (Range){begin, begin + __sanitizer_get_allocated_size(begin)} : (Range){0};
}

static int by_address(const void *a, const void *b) {
    return (a > b) - (a < b);
}

typedef enum { LOOK, ADD, REMOVE } Search;

static bool search(Search how, const void *memory) {
    if (is_searching)
        return false;
    is_searching = true;
    lock(&searching);
    const void *found = how == ADD      ? tsearch(memory, &for_kernels, by_address)
                        : how == REMOVE ? tdelete(memory, &for_kernels, by_address)
                                        : tfind(memory, &for_kernels, by_address);
    unlock(&searching);
    is_searching = false;
    return found;
}

bool serves_kernels(Range allocation) {
    return search(LOOK, allocation.begin);
}

static void *marked(void *memory, size_t bytes, const void *caller) {
    if (memory && bytes >= LEAST_MARKED && is_checking && is_programs(caller))
        mark_unwritten(memory, bytes / sizeof(uint64_t), site_of_code(caller, 0));
    return memory;
}

EXPORTED void *malloc(size_t bytes) {
    if (device_wants && bytes == device_wants) {
        device_wants = 0;
        const Block *block = block_allocate(bytes);
        return block ? block->begin : NULL;
    }
    const void *caller = CALLER;
    void *memory = __interceptor_malloc(bytes);
    if ((uintptr_t)caller - libomp.code < libomp.code_bytes)
        search(ADD, memory);
    return marked(memory, bytes, caller);
}

EXPORTED void free(void *memory) {
    Block *block = block_near(memory);
    if (block)
        block_free(block);
    else
        __interceptor_free(memory);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t bytes) {
    void *__interceptor_aligned_alloc(size_t, size_t);
    return marked(__interceptor_aligned_alloc(alignment, bytes), bytes, CALLER);
}

// C++'s new[].
EXPORTED void *_Znam(size_t bytes) {
    static __typeof__(_Znam) *real;
    if (!real)
        real = dlsym(RTLD_NEXT, "_Znam");
    return marked(real(bytes), bytes, CALLER);
}

static void on_allocation(const void *memory, size_t bytes) {
    if (context.kernel)
        search(ADD, memory);
}

// A mapping may outlive its twin, which must then be left alone.
static void forget(const void *memory, size_t bytes) {
    if (!bytes || twins_are_locked)
        return;
    stale_forget(memory, bytes);
    for (int device = 0; device < MOST_DEVICES; device++)
        for (Block *block; (block = block_with_twin(device, memory, bytes));)
            twin_remove(block);
}

static void on_release(const void *memory) {
    if (!memory || is_searching)
        return;
    search(REMOVE, memory);
    if (context.task && !context.task->is_target)
        forget_host_tasks_at(memory, __sanitizer_get_allocated_size(memory));
    if (shadows)
        forget(memory, __sanitizer_get_allocated_size(memory));
}

EXPORTED int munmap(void *memory, size_t bytes) {
    int __interceptor_munmap(void *, size_t);
    if (shadows)
        forget(memory, bytes);
    return __interceptor_munmap(memory, bytes);
}

__attribute__((constructor)) static void start(void) {
    libomp = module_holding(dlsym(RTLD_NEXT, "__kmpc_global_thread_num"));
    __sanitizer_install_malloc_and_free_hooks(on_allocation, on_release);
}
