// Sorting by counting: a key's place is the number of keys that go before it. That takes n^2
// comparisons, but they are independent and need one launch, so it is the quickest way for few
// keys.
#include "sort.h"

// A team places TEAM_KEYS keys. The keys that they are compared with are dealt out in SHARES
// shares.
enum { TEAM_KEYS = 16, SHARES = GPU_OR_CPU(16, 1), JOBS = TEAM_KEYS * SHARES };

// Equal keys keep their order, so that each gets a place of its own.
INLINE bool goes_before(int32_t key, int index, int32_t other_key, int other_index) {
    return (key < other_key) | ((key == other_key) & (index < other_index));
}

// A GPU takes whole vectors first. A CPU's compiler vectorises the plain loop by itself.
INLINE int count_before(const int32_t *keys, int n, int own, int share) {
    const int32_t own_key = keys[own];
    const int vectors = GPU_OR_CPU(n / INTS, 0);
    int count = 0;
#pragma GCC unroll 8
    for (int v = share; v < vectors; v += SHARES) {
        const Ints several = ((const Ints *)keys)[v];
        UNROLLED_FOR (int k = 0; k < INTS; k++)
            count += goes_before(several[k], v * INTS + k, own_key, own);
    }
    for (int i = vectors * INTS + share; i < n; i += SHARES)
        count += goes_before(keys[i], i, own_key, own);
    return count;
}

void sort_counting(Problem *p) {
    const int32_t *keys = p->array[KEYS];
    int32_t *sorted = p->array[SORTED];
    const int n = (int)p->n, groups = (int)pieces_of(n, TEAM_KEYS);
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute num_teams(team_count(groups)) thread_limit(TEAM_WIDTH(JOBS))
        for (int group = 0; group < groups; group++) {
            int counts[JOBS];
#pragma omp parallel
            {
                note_team();
                const int thread = omp_get_thread_num(), first = group * TEAM_KEYS;
                for (int job = thread; job < JOBS; job += team_width()) {
                    const int own = first + job % TEAM_KEYS;
                    counts[job] = own < n ? count_before(keys, n, own, job / TEAM_KEYS) : 0;
                }
#pragma omp barrier
                for (int k = thread; k < TEAM_KEYS && first + k < n; k += team_width()) {
                    int place = 0;
                    UNROLLED_FOR (int share = 0; share < SHARES; share++)
                        place += counts[share * TEAM_KEYS + k];
                    sorted[place] = keys[first + k];
                }
            }
        }
    }
}
