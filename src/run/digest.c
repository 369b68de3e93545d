#include "digest.h"

#include "base/device.h"
#include "workload.h"

enum { GPU_WIDTH = 256, MOST_TEAMS = 1024, WORDS_FOR_THREADS = 1 << 16 };

typedef uint64_t Word __attribute__((may_alias));

int scan_width(void) {
    return *device_get()->generation ? GPU_WIDTH : 1;
}

int scan_teams(int64_t elements) {
    return team_count(smaller(pieces_of(elements, GPU_WIDTH), MOST_TEAMS));
}

// A sum of these does not depend on the order in which it is made. The last word may be short.
INLINE uint64_t word_digest(const unsigned char *data, int64_t bytes, int64_t word) {
    uint64_t bits = 0;
    if (word < bytes / 8)
        bits = ((const Word *)data)[word];
    else
        for (int64_t at = 8 * word; at < bytes; at++)
            bits = bits << 8 | data[at];
    return scramble(bits + (uint64_t)word * 0x9e3779b97f4a7c15U);
}

uint64_t digest_on_host(const void *data, size_t bytes) {
    const int64_t words = pieces_of((int64_t)bytes, 8);
    uint64_t sum = 0;
#pragma omp parallel for num_threads(host_threads()) \
    reduction(+ : sum) if (words > WORDS_FOR_THREADS)
    for (int64_t word = 0; word < words; word++)
        sum += word_digest(data, (int64_t)bytes, word);
    return sum;
}

uint64_t digest_on_device(const void *mapped_at, size_t bytes) {
    const unsigned char *data = mapped_at;
    const int64_t words = pieces_of((int64_t)bytes, 8);
    const int teams = scan_teams(words), width = scan_width();
    uint64_t sum = 0;
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(width) \
    reduction(+ : sum) map(tofrom : sum)
    for (int64_t word = 0; word < words; word++)
        sum += word_digest(data, (int64_t)bytes, word);
    return sum;
}
