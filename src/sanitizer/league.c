#include "league.h"

#include <pthread.h>
#include <semaphore.h>

#include "log.h"

enum { STACK_BYTES = 256 << 20, NARROW = 32 };

// One kernel runs at a time.
static struct {
    Context context;
    void (*work)(void *);
    void *argument;
    int members;
} job = {.members = 1};

static sem_t go[MOST_MEMBERS], done;
static int started;

int league_member(void) {
    return context.team % job.members;
}

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) // a signal came
        ;
}

// Neighbouring teams go to different threads, so that a race between them shows.
static _Noreturn void *serve(void *own_semaphore) {
    const int member = (int)((sem_t *)own_semaphore - go);
    for (;;) {
        wait_for(own_semaphore);
        context = job.context;
        for (context.team = member; context.team < context.teams; context.team += job.members)
            job.work(job.argument);
        context = (Context){0};
        sem_post(&done);
    }
}

static void start_members(int members) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (!started)
        sem_init(&done, 0, 0);
    for (pthread_t thread; started < members; started++) {
        sem_init(&go[started], 0, 0);
        if (pthread_create(&thread, &attributes, serve, &go[started]) != 0)
            give_up("threads");
    }
    pthread_attr_destroy(&attributes);
}

// A wide team takes hundreds of threads, so only two of those run at once.
static int members_for(int teams) {
    cpu_set_t cpus;
    const int cores = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 2;
    const int most = cores < 2 || context.kernel->threads > NARROW ? 2
                     : cores < MOST_MEMBERS                        ? cores
                                                                   : MOST_MEMBERS;
    return teams < most ? teams : most;
}

void run_teams(int teams, void (*work)(void *), void *argument) {
    const int members = members_for(teams);
    start_members(members);
    job.context = context;
    job.context.teams = teams;
    job.work = work;
    job.argument = argument;
    job.members = members;
    for (int member = 0; member < members; member++)
        sem_post(&go[member]);
    for (int member = 0; member < members; member++)
        wait_for(&done);
}
