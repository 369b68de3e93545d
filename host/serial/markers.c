// gprof would sample the whole program, the filling and checking of arrays too. So its signal is
// let in only inside a task or a timed run, and every sample is the workload's.
#include "base/markers.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool has_profile;

// The C library writes gmon.out in a later handler. A command such as `list` must not replace that
// file with an empty profile.
static void leave_without_profile(int status, void *unused) {
    if (has_profile)
        return;
    fflush(NULL);
    _exit(status);
}

__attribute__((constructor)) static void keep_earlier_profile(void) {
    on_exit(leave_without_profile, NULL);
}

// A signal that came during a pause is dropped, or it would count for whatever runs next.
void markers_pause(bool is_paused) {
    sigset_t samples;
    sigemptyset(&samples);
    sigaddset(&samples, SIGPROF);
    if (!is_paused)
        sigtimedwait(&samples, NULL, &(struct timespec){0});
    sigprocmask(is_paused ? SIG_BLOCK : SIG_UNBLOCK, &samples, NULL);
}

void markers_open(const Workload *workload) {
    markers_pause(true);
}

void markers_close(void) {
}

void marker_start(int task) {
    has_profile = true;
    markers_pause(false);
}

void marker_stop(int task) {
    markers_pause(true);
}
