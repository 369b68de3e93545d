// Under LD_AUDIT it does as Nsight Compute does: OpenMP's runtime gets the driver's cuLaunchKernel
// from dlsym, and the program a stand-in.
#include <link.h>
#include <stdlib.h>
#include <string.h>

unsigned la_version(unsigned version) {
    return version;
}

unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie) {
    const int is_program = map->l_name[0] == '\0';
    return is_program ? LA_FLG_BINDFROM : LA_FLG_BINDTO;
}

uintptr_t la_symbind64(Elf64_Sym *sym, unsigned ndx, uintptr_t *refcook, uintptr_t *defcook,
                       unsigned *flags, const char *symname) {
    const struct link_map *asker = (const struct link_map *)*refcook;
    const int stands_in = asker->l_name[0] == '\0' && strcmp(symname, "cuLaunchKernel") == 0;
    return stands_in ? (uintptr_t)abort : sym->st_value;
}
