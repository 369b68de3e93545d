#include "watchdog.h"

#include "timeline.h"

static volatile double for_call = INFINITY, for_other = INFINITY, deadline = INFINITY;
static volatile bool in_variant;

void watchdog_allow(double call_seconds, double other_seconds) {
    for_call = call_seconds;
    for_other = other_seconds;
    watchdog_leave_variant(seconds_now());
}

void watchdog_enter_variant(double now) {
    deadline = now + for_call;
    in_variant = true;
}

void watchdog_leave_variant(double now) {
    deadline = now + for_other;
    in_variant = false;
}

bool watchdog_in_variant(void) {
    return in_variant;
}

// A call that begins at once would end sooner than the work between calls must.
double watchdog_patience(void) {
    return fmin(deadline - seconds_now(), for_call);
}
