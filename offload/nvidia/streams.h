// The CUDA streams of one thread's queue. They turn the order that OpenMP's tasks ask for into
// waits between streams, which a capture then makes the edges of a graph.
#pragma once

#include <stdbool.h>

// False if the driver lacks a function.
bool streams_open(void *library);

// Between these two, the thread's launches are queued.
void streams_begin(void);
void streams_end(void);

// The stream for a launch that the runtime has put on `stream`.
void *stream_for_launch(void *stream);

// The stream on which everything begins and, after streams_end, has ended. NULL before a launch.
void *main_stream(void);

// Since streams_begin.
long queued_launches(void);

// A kernel's fault ends the program, as it does when the runtime waits.
void require_driver(int error, const char *what);
