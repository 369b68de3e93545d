// The time by which the work in hand must have moved on, if it does not hang. Keeping it takes no
// system call; a signal handler asks after it.
#pragma once

#include <stdbool.h>

// The most for one call of a variant, and for the work between two calls. Either may be infinite.
void watchdog_allow(double call_seconds, double other_seconds);

// Around a call of the point's variant; `now` is from seconds_now().
void watchdog_enter_variant(double now);
void watchdog_leave_variant(double now);

bool watchdog_in_variant(void);

// When to ask again; 0 or less once the time is up.
double watchdog_patience(void);
