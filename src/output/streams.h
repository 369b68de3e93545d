// The standard streams. With --json, standard output holds records and nothing else: whatever a
// workload or a runtime prints goes to standard error.
#pragma once

#include <stdio.h>

// Where JSON goes: the standard output that the process was given.
FILE *json_stream(void);

// Puts that back as descriptor 1, for a program that takes this one's place. Safe in a handler.
void streams_restore(void);
