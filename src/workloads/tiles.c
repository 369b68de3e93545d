// tiles: bank conflicts in shared memory. A team of W x H threads fills an int32 tile and reads it
// back. Thread (tx, ty) has id = ty * W + tx, and writes its id.
//
//   write  read  tile           written at  read at
//   row    row   H x (W + pad)  [ty][tx]    [ty][tx]
//   col    col   W x (H + pad)  [tx][ty]    [tx][ty]
//   row    col   H x (W + pad)  [ty][tx]    [id mod H][id div H]
//   col    row   W x (H + pad)  [tx][ty]    [id div H][id mod H]
#include "workload.h"

enum { OUT };                              // arrays
enum { ROWS, WRITE, READ, PAD, ACCESSES }; // options
enum { BY_ROW, BY_COLUMN };
enum { W = 32, MOST_PAD = 2, BANKS = 32, WARP_OF_BANKS = 32 };

typedef struct {
    int height, pad;
    bool write_by_row, read_by_row;
} Layout;

static Layout layout_of(const Problem *p) {
    return (Layout){.height = p->option[ROWS] == 0 ? 32 : 16,
                    .pad = (int)p->option[PAD],
                    .write_by_row = p->option[WRITE] == BY_ROW,
                    .read_by_row = p->option[READ] == BY_ROW};
}

// Both give the word of the tile that thread `id` touches.
INLINE int written_word(Layout layout, int id) {
    const int tx = id % W, ty = id / W;
    return layout.write_by_row ? ty * (W + layout.pad) + tx
                               : tx * (layout.height + layout.pad) + ty;
}

INLINE int read_word(Layout layout, int id) {
    if (layout.write_by_row == layout.read_by_row)
        return written_word(layout, id);
    const int across = id / layout.height, down = id % layout.height;
    return layout.write_by_row ? down * (W + layout.pad) + across
                               : across * (layout.height + layout.pad) + down;
}

// `volatile` makes every repeated access a real one.
static void reference(Problem *p) {
    const Layout layout = layout_of(p);
    const int threads = W * layout.height, accesses = (int)p->option[ACCESSES];
    int32_t *out = p->array[OUT];
    volatile int32_t tile[W * (W + MOST_PAD)];
    for (int64_t turn = 0; turn < p->steps * p->n; turn++) {
        for (int id = 0; id < threads; id++)
            for (int k = 0, word = written_word(layout, id); k < accesses; k++)
                tile[word] = id;
        for (int id = 0; id < threads; id++)
            for (int k = 0, word = read_word(layout, id); k < accesses; k++)
                out[turn % p->n * threads + id] = tile[word];
    }
}

INLINE void fill_and_read(volatile int32_t *tile, int32_t *out, Layout layout, int accesses) {
    for (int id = omp_get_thread_num(); id < W * layout.height; id += team_width()) {
        const int word = written_word(layout, id);
#pragma GCC unroll 16
        for (int k = 0; k < accesses; k++)
            tile[word] = id;
    }
#pragma omp barrier
    for (int id = omp_get_thread_num(); id < W * layout.height; id += team_width()) {
        const int word = read_word(layout, id);
        int32_t value = 0;
#pragma GCC unroll 16
        for (int k = 0; k < accesses; k++)
            value |= tile[word];
        out[id] = value;
    }
}

static void tuned(Problem *p) {
    const Layout layout = layout_of(p);
    const int threads = W * layout.height, accesses = (int)p->option[ACCESSES];
    int32_t *out = p->array[OUT];
    const int64_t n = p->n;
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute num_teams(team_count(n)) thread_limit(TEAM_WIDTH(threads)) \
    firstprivate(layout)
        for (int64_t t = 0; t < n; t++) {
            int32_t tile[W * (W + MOST_PAD)];
#pragma omp parallel
            if (team_has_width(TEAM_WIDTH(threads))) {
                note_team();
                fill_and_read(tile, out + t * threads, layout, accesses);
            }
        }
    }
}

// The most words that one warp asks of one bank. Threads of a warp never share a word here.
static int conflict_degree(Layout layout, int (*word_of)(Layout, int)) {
    int degree = 0;
    for (int first = 0; first < W * layout.height; first += WARP_OF_BANKS) {
        int asked[BANKS] = {0};
        for (int id = first; id < first + WARP_OF_BANKS; id++)
            degree = (int)larger(degree, ++asked[word_of(layout, id) % BANKS]);
    }
    return degree;
}

static Facts facts(const Problem *p) {
    return (Facts){{{"write_conflict_degree", conflict_degree(layout_of(p), written_word),
                     .bank_conflict = true},
                    {"read_conflict_degree", conflict_degree(layout_of(p), read_word),
                     .bank_conflict = true}}};
}

static Arrays arrays(const Problem *p) {
    return (Arrays){{[OUT] = {"out", I32, OUTPUT, p->n, (int64_t)W * layout_of(p).height}}};
}

static Cost cost(const Problem *p) {
    const double words = (double)p->n * W * layout_of(p).height * (double)p->steps;
    const double in_tile = 2 * words * p->option[ACCESSES];
    return (Cost){.bytes = 4 * words, .items = in_tile, .type = I32, .shared_accesses = in_tile};
}

static Expected expect(const Problem *p, int array, int64_t index) {
    const Layout layout = layout_of(p);
    const int id = (int)(index % ((int64_t)W * layout.height));
    const int transposed = id % layout.height * W + id / layout.height;
    return (Expected){layout.write_by_row == layout.read_by_row ? id : transposed, 0};
}

static const char *const HEIGHTS[] = {"32", "16", NULL};
static const char *const ORDERS[] = {"row", "col", NULL};

static const Workload tiles = {
    .name = "tiles",
    .summary = "Writes and reads a tile in shared memory, to show bank conflicts and padding.",
    .item = "access",
    .size = {.help = "tiles", .initial = 2112},
    .small_size = 3,
    .options =
        {
            [ROWS] = {"rows", "the team's height H", .choices = HEIGHTS},
            [WRITE] = {"write", "the order of the writes", BY_ROW, .choices = ORDERS},
            [READ] = {"read", "the order of the reads", BY_ROW, .choices = ORDERS},
            [PAD] = {"pad", "extra columns", 0, 0, MOST_PAD},
            [ACCESSES] = {"accesses", "times that each thread writes, and then reads", 512, 1,
                          1 << 20},
        },
    .arrays = arrays,
    .cost = cost,
    .reference = reference,
    .variants = {{"tuned", "A team of W x H threads for each tile.", tuned, .fixed_team = true}},
    .expect = expect,
    .facts = facts,
    .cost_notes =
        "There is no floating-point work. Each of a tile's W x H threads writes and reads "
        "shared memory --accesses times each, and then writes one word to global memory.",
};
REGISTER_WORKLOAD(tiles)
