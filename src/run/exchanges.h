// The harness's side of exchange.h: the messages between ranks, and their times.
#pragma once

#include "storage.h"

typedef struct {
    double seconds;         // in exchanges, with the copies to and from the device
    double exposed_seconds; // of those, not hidden behind a kernel
    double count, bytes;    // exchanges, and what was sent in them
} Traffic;

// Before a kernel runs: whose arrays it has, and where its traffic is to be added up.
void exchange_serve(const Storage *storage, Traffic *total);

// Fills `to` with the host's rows of array `a`, widened by `depth` with those of other ranks.
void exchange_gather(const Storage *storage, int a, int64_t depth, char *to);
