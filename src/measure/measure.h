// A point from start to finish: fit, estimate, check, time, save.
#pragma once

#include "base/telemetry.h"
#include "check/check.h"
#include "fit.h"

enum { MOST_SAMPLES_TIMED = 1000 };

typedef enum { PASS, FAIL, SKIPPED } Status;

typedef struct {
    Point point; // with its size settled
    Status status;
    bool refused; // skipped because this machine has too little memory or speed
    bool lost;    // it crashed, left or hung
    bool hung;
    char reason[320];
    Cost cost;
    Footprint footprint;
    bool pinned;
    bool checked;
    Verdict verdict;
    Trace team;          // teams is 0 when the width comes from a probe
    Telemetry telemetry; // after the last timed run, or else the checked one
    struct {
        double seconds;
        int64_t runs;
    } burn_in;

    // Only for a pass.
    int warmups, count;
    double samples[MOST_SAMPLES_TIMED]; // compute seconds, in the order taken
    double seconds[PHASES];             // medians
    double total_seconds;
    double spread; // the interquartile range over the median
    bool steady;
    Timeline timeline; // of the median sample
    Pipeline pipeline; // likewise
    Traffic traffic;   // likewise
    double watts;      // the card's mean over the timed runs; NaN if they were too short to tell
} Result;

// `storage` carries the arrays from one point to the next; the caller destroys it after the last.
void measure_point(const Point *point, Storage *storage, Result *result);

// The result of a point that was lost: its size, cost and footprint.
void measure_nothing(const Point *point, Result *result);

// After how many seconds one call of a variant is taken to hang.
double longest_call(const Settings *settings);
