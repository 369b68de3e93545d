// What LLVM's runtime cannot ask of a launch: clusters, a place in a queue, and before LLVM 22
// more than 48 KB of shared memory. It calls the driver through a table of function pointers, so
// this puts a wrapper in the table's entry for cuLaunchKernel. A stand-in for the driver library
// would be tidier, but profilers stand in for it themselves, and would pass ours by.
#include "launch_hook.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

#include "base/device.h"
#include "large_shared.h"
#include "queue.h"
#include "streams.h"

enum { MAX_DYNAMIC_SHARED_BYTES = 8, CLUSTER_DIMENSION = 4 }; // in the CUDA driver API
enum { MOST_KERNELS = 64 };

typedef int Launch(void *kernel, unsigned teams, unsigned teams_y, unsigned teams_z,
                   unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra);

// The driver's CUlaunchAttribute and CUlaunchConfig.
typedef struct {
    int id;
    _Alignas(8) unsigned value[16];
} LaunchAttribute;

typedef struct {
    unsigned teams[3], threads[3], shared_bytes;
    void *stream;
    LaunchAttribute *attributes;
    unsigned attribute_count;
} LaunchConfig;

static Launch *launch;
static int (*launch_with)(const LaunchConfig *config, void *kernel, void **arguments, void **extra);
static int (*set_attribute)(void *kernel, int attribute, int value);

// Once for each kernel, because setting the attribute can stall copies that are under way.
static void opt_in(void *kernel, unsigned shared_bytes) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct {
        void *kernel;
        unsigned shared_bytes;
    } granted[MOST_KERNELS];
    pthread_mutex_lock(&lock);
    int k = 0;
    while (k < MOST_KERNELS - 1 && granted[k].kernel && granted[k].kernel != kernel)
        k++;
    if (granted[k].kernel != kernel || granted[k].shared_bytes < shared_bytes) {
        set_attribute(kernel, MAX_DYNAMIC_SHARED_BYTES, (int)shared_bytes);
        granted[k].kernel = kernel;
        granted[k].shared_bytes = shared_bytes;
    }
    pthread_mutex_unlock(&lock);
}

static int wrapped_launch(void *kernel, unsigned teams, unsigned teams_y, unsigned teams_z,
                          unsigned threads, unsigned threads_y, unsigned threads_z,
                          unsigned shared_bytes, void *stream, void **arguments, void **extra) {
#if __clang_major__ == 21
    shared_bytes = unfolded_size(shared_bytes);
#endif
    stream = stream_for_launch(stream);
    if (shared_bytes > 0)
        opt_in(kernel, shared_bytes);
    LaunchAttribute cluster = {CLUSTER_DIMENSION, {next_cluster_size, 1, 1}};
    next_cluster_size = 0;
    if (cluster.value[0] > 1 && teams % cluster.value[0] == 0) {
        const LaunchConfig config = {{teams, teams_y, teams_z},
                                     {threads, threads_y, threads_z},
                                     shared_bytes,
                                     stream,
                                     &cluster,
                                     1};
        return launch_with(&config, kernel, arguments, extra);
    }
    return launch(kernel, teams, teams_y, teams_z, threads, threads_y, threads_z, shared_bytes,
                  stream, arguments, extra);
}

// By its name: under Nsight Compute, dlsym gives us another address than it gave the runtime.
static bool is_launch(Launch *word) {
    Dl_info found;
    return word && dladdr((void *)word, &found) && found.dli_saddr == (void *)word &&
           strcmp(found.dli_sname, "cuLaunchKernel") == 0;
}

// The table lies in the part of the runtime's data that starts as zeros.
static int replace_entry(struct dl_phdr_info *library, size_t size, void *replaced) {
    for (int s = 0; strstr(library->dlpi_name, "libomptarget") && s < library->dlpi_phnum; s++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[s];
        Launch **words = (Launch **)(library->dlpi_addr + segment->p_vaddr);
        for (size_t w = segment->p_filesz / sizeof *words;
             segment->p_type == PT_LOAD && w < segment->p_memsz / sizeof *words; w++)
            if (is_launch(words[w])) {
                launch = words[w];
                words[w] = wrapped_launch;
                *(bool *)replaced = true;
            }
    }
    return 0;
}

bool wrap_launches(void *driver) {
    bool replaced = false;
    launch_with = dlsym(driver, "cuLaunchKernelEx");
    set_attribute = dlsym(driver, "cuFuncSetAttribute");
    dl_iterate_phdr(replace_entry, &replaced);
    if (replaced)
        queue_open(driver);
    return replaced;
}
