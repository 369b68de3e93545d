// A chain or a graph of small kernels, with one wait at its end. OpenMP waits after each kernel,
// and that takes longer than a small kernel does.
#pragma once

#include "workload.h"

// Has the effect of chain(p), but each kernel returns as soon as it is queued. The device runs them
// in order, except that `nowait` kernels with `depend` clauses wait only for what those clauses and
// `taskwait` say. When the same call is repeated, its launches are replayed as a CUDA graph, and
// `chain` is not called at all.
//
// So `chain` must do nothing but launch kernels and swap arrays, in a way that depends on *p alone.
// The kernels must use only arrays that are on the device, with no `map` or `reduction` clause on a
// `target` directive.
void run_queued(Kernel *chain, Problem *p);

// If not, run_queued is simply chain(p): on anything but an NVIDIA card under LLVM's runtime, in a
// parallel region, and where pieces exchange data.
bool launches_can_queue(void);
