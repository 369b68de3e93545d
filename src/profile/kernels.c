#include "kernels.h"

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../runtime/interface.h"

typedef struct Piece {
    const char *begin, *end;
    struct Piece *next;
} Piece;

static Piece *tables, *images;

static void push(Piece **list, const void *begin, const void *end) {
    Piece *piece = malloc(sizeof *piece);
    if (piece) {
        *piece = (Piece){begin, end, *list};
        *list = piece;
    }
}

void kernels_add_table(const void *begin, const void *end) {
    push(&tables, begin, end);
}

// The module's memory is about to go, and nothing says which image was its own.
void kernels_remove_table(const void *begin) {
    for (Piece *table = tables; table; table = table->next)
        if (table->begin == begin)
            table->end = begin;
    images = NULL;
}

void kernels_add_image(const void *image) {
    if (image && memcmp(image, ELFMAG, SELFMAG) == 0)
        push(&images, image, NULL);
}

static const char *name_in(const Piece *table, const void *region) {
    for (const char *place = table->begin; place < table->end;) {
        const Entry entry = next_entry(&place);
        if (entry.address == region)
            return entry.name;
    }
    return NULL;
}

const char *kernel_name(const void *region) {
    const char *name = NULL;
    for (const Piece *table = tables; region && table && !name; table = table->next)
        name = name_in(table, region);
    return name;
}

static bool is_named(const char *symbol, const char *stem, const char *ending) {
    const size_t length = strlen(stem);
    return strncmp(symbol, stem, length) == 0 && strcmp(symbol + length, ending) == 0;
}

// The contents of the symbol whose name is `stem` and then `ending`, or NULL.
static const char *symbol_in(const char *image, const char *stem, const char *ending) {
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)image;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(image + file->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + file->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM)
            continue;
        const Elf64_Sym *symbols = (const Elf64_Sym *)(image + table->sh_offset);
        const char *names = image + sections[table->sh_link].sh_offset;
        for (size_t s = 0; s < table->sh_size / sizeof *symbols; s++) {
            if (symbols[s].st_shndx == SHN_UNDEF || symbols[s].st_shndx >= file->e_shnum ||
                !is_named(names + symbols[s].st_name, stem, ending))
                continue;
            const Elf64_Shdr *home = &sections[symbols[s].st_shndx];
            return image + home->sh_offset + (symbols[s].st_value - home->sh_addr);
        }
    }
    return NULL;
}

// The start of the constant that lies beside each GPU kernel, and tells the runtime how to launch
// it.
typedef struct {
    uint8_t unread[2], mode;
    int32_t bounds[4], reduction_bytes;
} KernelEnvironment;

// Any -O but -O0 inlines into a kernel the function that clang made of its body, and the runtime's
// own start. The emulated device's code has no such start.
static bool is_unoptimised(const char *image, const char *kernel) {
    return symbol_in(image, "__kmpc_target_init", "") &&
           (symbol_in(image, kernel, "_omp_outlined") || symbol_in(image, kernel, "_debug__"));
}

int kernel_describe(const void *region, Traits *traits) {
    const char *name = kernel_name(region);
    for (const Piece *image = images; name && image; image = image->next) {
        const char *environment = symbol_in(image->begin, name, "_kernel_environment");
        const char *mode = symbol_in(image->begin, name, "_exec_mode"); // up to LLVM 17
        KernelEnvironment known = {.mode = mode ? *mode : 0};
        if (environment)
            memcpy(&known, environment, sizeof known);
        if (environment || mode) {
            *traits = (Traits){.has_mode = true,
                               .unoptimised = is_unoptimised(image->begin, name),
                               .reduction_bytes = known.reduction_bytes};
            return known.mode;
        }
    }
    return 0;
}
