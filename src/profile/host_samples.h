// Where the main thread's CPU time goes between the constructs of a loop. What comes before the
// loop or after it is setting up and checking, which nobody expects on the device.
#pragma once

#include "log.h"

// For the main thread's constructs, as each begins and ends. Both need the log's lock. `code` lies
// in the module that has the construct.
void samples_before_construct(const Tally *construct);
void samples_after_construct(const Tally *construct, const void *code);
