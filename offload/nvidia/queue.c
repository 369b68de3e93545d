// run_queued on NVIDIA's cards. A chain's launches are moved to streams of our own, so the runtime
// finds nothing to wait for. If the very same call comes again, they are captured as a CUDA graph,
// which from then on is replayed without the runtime.
#include "queue.h"

#include <string.h>

#include "device_address.h"
#include "driver.h"
#include "exchange.h"
#include "launch_queue.h"
#include "streams.h"

enum { CAPTURE_MODE_RELAXED = 2 }; // in the CUDA driver API
enum { MOST_REPLAYED = 4096 };     // launches, since a graph takes memory and time for each

static struct {
    int (*wait)(void *stream);
    int (*begin_capture)(void *stream, int mode);
    int (*end_capture)(void *stream, void **graph);
    int (*instantiate)(void **executable, void *graph, unsigned long long flags);
    int (*replay)(void *executable, void *stream);
    int (*destroy_graph)(void *graph);
    int (*destroy_executable)(void *executable);
} driver;

static const DriverFunction FUNCTIONS[] = {
    {"cuStreamSynchronize", &driver.wait},
    {"cuStreamBeginCapture_v2", &driver.begin_capture},
    {"cuStreamEndCapture", &driver.end_capture},
    {"cuGraphInstantiateWithFlags", &driver.instantiate},
    {"cuGraphLaunch", &driver.replay},
    {"cuGraphDestroy", &driver.destroy_graph},
    {"cuGraphExecDestroy", &driver.destroy_executable},
};

static bool is_open;

// One call of run_queued. The first three fields are all that its launches may depend on.
typedef struct {
    Kernel *chain;
    Problem before;
    void *on_device[MAX_ARRAYS];
    Problem after;
    int64_t launches;
    void *executable; // its graph, or NULL
} Call;

// Two, since a chain that swaps its arrays may find them either way round.
static _Thread_local Call remembered[2];
static _Thread_local bool is_running;

void queue_open(void *library) {
    is_open = streams_open(library) &&
              !find_functions(library, FUNCTIONS, sizeof FUNCTIONS / sizeof *FUNCTIONS);
}

#define SAME(field) (memcmp(&a->field, &b->field, sizeof a->field) == 0)

// Field by field, since padding may differ, and bit by bit, as a kernel's arguments are.
static bool is_same(const Call *a, const Call *b) {
    // NOLINTBEGIN(bugprone-suspicious-memory-comparison)
    return SAME(chain) && SAME(on_device) && SAME(before.n) && SAME(before.steps) &&
           SAME(before.first_step) && SAME(before.block) && SAME(before.seed) &&
           SAME(before.option) && SAME(before.array) && SAME(before.length) && SAME(before.file) &&
           SAME(before.first_row) && SAME(before.rows);
    // NOLINTEND(bugprone-suspicious-memory-comparison)
}

// A call that is new takes the place of the older one, and has no launches yet.
static Call *recall(Kernel *chain, const Problem *p) {
    Call call = {chain, *p};
    for (int a = 0; a < MAX_ARRAYS; a++)
        call.on_device[a] = p->array[a] ? device_address(p->array[a]) : NULL;
    for (int r = 0; r < 2; r++)
        if (is_same(&call, &remembered[r]))
            return &remembered[r];
    if (remembered[1].executable)
        driver.destroy_executable(remembered[1].executable);
    remembered[1] = remembered[0];
    remembered[0] = call;
    return &remembered[0];
}

static void queue(Call *call) {
    call->after = call->before;
    is_running = true;
    streams_begin();
    call->chain(&call->after);
    streams_end();
    is_running = false;
    call->launches = queued_launches();
}

static void capture(Call *call) {
    void *graph = NULL;
    require_driver(driver.begin_capture(main_stream(), CAPTURE_MODE_RELAXED), "Starting a graph");
    queue(call);
    require_driver(driver.end_capture(main_stream(), &graph), "Capturing a graph");
    require_driver(driver.instantiate(&call->executable, graph, 0), "Making a graph");
    driver.destroy_graph(graph);
}

// A replay passes the runtime by, so a profiler that listens to that would miss its launches.
static bool is_profiled(void) {
#if defined(__clang__)
    return omp_control_tool(omp_control_tool_flush, 0, NULL) != omp_control_tool_notool;
#else
    return false;
#endif
}

// In a parallel region another thread could take a task, and launch it past the queue.
bool launches_can_queue(void) {
    return is_open && !omp_in_parallel() && !exchange_is_needed();
}

void run_queued(Kernel *chain, Problem *p) {
    if (is_running || !launches_can_queue()) {
        chain(p);
        return;
    }
    Call *call = recall(chain, p);
    if (!call->executable && call->launches > 0 && call->launches <= MOST_REPLAYED &&
        !is_profiled())
        capture(call);
    if (call->executable)
        require_driver(driver.replay(call->executable, main_stream()), "Replaying a graph");
    else
        queue(call);
    if (call->launches > 0)
        require_driver(driver.wait(main_stream()), "A queued kernel");
    *p = call->after;
}
