/* Lists of hosts, as Slurm writes them. */
#pragma once

#include "base/text.h"

/* "gpu7,node[01-03,09]": sorted, each name once. */
char *hostlist_compress(const Strings *hosts);
/* The same if it fits in `width` bytes; else its start, and " and 37 more". */
char *hostlist_abridge(const Strings *hosts, size_t width);
