// Every load and store of the program comes here.
#pragma once

#include "blocks.h"

// For what the runtime or a library does on the program's behalf, at this site.
void host_is_written(const char *host, size_t bytes, SiteId by);

// Whether these bytes lie in a block that is still there. If not, that is reported.
bool is_within(const Block *block, const char *address, size_t bytes, SiteId by);
