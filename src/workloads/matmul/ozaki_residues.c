// The parts of ozaki.h that do not depend on the type: the moduli, and the products of residues.
#include "ozaki.h"
#include "specialised.h"

typedef unsigned __int128 Wide;

static void cut_into_limbs(Wide number, double limbs[MOST_LIMBS]) {
    const Wide mask = ((Wide)1 << LIMB_BITS) - 1;
    for (int l = 0; l < MOST_LIMBS; l++)
        limbs[l] = (double)(number & mask << LIMB_BITS * l);
}

Moduli first_moduli(int count) {
    Moduli moduli = {.count = count};
    Wide product = 1;
    for (int m = 0; m < count; m++)
        product *= modulus_at(m);
    cut_into_limbs(product, moduli.product);
    moduli.inverse_product = 1 / (double)product;
    for (int m = 0; m < count; m++) {
        const Wide others = product / modulus_at(m);
        const int rest = (int)(others % modulus_at(m));
        int multiple = 1;
        while (multiple * rest % modulus_at(m) != 1)
            multiple++;
        cut_into_limbs(multiple * others, moduli.weight[m]);
        moduli.modulus[m] = modulus_at(m);
        moduli.reciprocal[m] = (int32_t)rint(ldexp(1, RECIPROCAL_BITS) / modulus_at(m));
    }
    return moduli;
}

INLINE void store_residues(uint32_t *word, const WgmmaAccumulators *c, const Moduli *moduli,
                           int m) {
    const int32_t modulus = moduli->modulus[m], reciprocal = moduli->reciprocal[m];
    const int words_apart = moduli->count * CONSUMERS;
    UNROLLED_FOR (int b = 0; b < WGMMA_BLOCKS; b++, word += words_apart) {
        int32_t residues[4];
        UNROLLED_FOR (int e = 0; e < 4; e++)
            residues[e] = residue_of_sum(c->at[b][e], modulus, reciprocal);
        *word = packed_residues(residues);
    }
}

INLINE void consume(Ring *ring, Schedule schedule, const Moduli *moduli, uint32_t *words) {
    unsigned slice = 0;
    for (int job = schedule.first_job; job < job_count(schedule); job += schedule.clusters) {
        WgmmaAccumulators c = {0};
        multiply_tile(&c, ring, schedule, &slice);
        const int m = product_of(job, schedule);
        const Corner corner = own_corner(job, schedule);
        const int tile = corner.top / ROWS * (schedule.n / COLUMNS) + corner.left / COLUMNS;
        const int64_t first = (int64_t)tile * WGMMA_BLOCKS * schedule.products + m;
        store_residues(words + first * CONSUMERS + team_thread(), &c, moduli, m);
    }
}

// One launch for all moduli, so that only the last has a wave of tiles that is not full.
void multiply_residues(const Problem *p, Moduli moduli) {
    if (GPU_OR_CPU(false, true))
        return; // a CPU never comes here, and its compiler is spared the rest
    const int side = (int)residue_side(p), count = moduli.count;
    const int8_t *residues = p->array[RESIDUES];
    uint32_t *words = p->array[PRODUCT_RESIDUES];
    TensorMap *maps = p->array[TENSOR_MAPS];
    const int teams = persistent_teams(side, ROWS, count, CLUSTER);
#pragma omp target teams distribute num_teams(teams) thread_limit(WIDTH) map(to : moduli) \
    LARGE_SHARED_CLAUSE(Ring)
    for (int team = 0; team < teams; team++) {
        LARGE_SHARED(Ring, room);
#pragma omp parallel
        if (team_has_width(WIDTH)) {
            note_team();
            const Schedule schedule = schedule_of(team, teams, side, ROWS, count);
            set_up_ring(large_shared(room));
            if (team_thread() < CONSUMERS)
                consume(large_shared(room), schedule, &moduli, words);
            else
                produce(large_shared(room), schedule, residues,
                        residues + (int64_t)count * side * side, side, maps + 2 * team);
            cluster_barrier(WIDTH);
        }
    }
}
