// The graph of the program's tasks.
#pragma once

#include <stdbool.h>

// This thread has reached a taskwait, or a barrier that ends the tasks of its parallel region.
void await_tasks(bool is_barrier);

void begin_taskgroup(void);
void end_taskgroup(void);
