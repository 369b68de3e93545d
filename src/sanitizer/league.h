// Threads that each stand for a multiprocessor: they run a kernel's teams, one after another.
#pragma once

#include "context.h"

enum { MOST_MEMBERS = 16 };

// Which of them this thread is, or works for.
int league_member(void);

// Calls `work` once for each team, with that team in the context, and waits for all.
void run_teams(int teams, void (*work)(void *), void *argument);
