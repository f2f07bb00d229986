/* The binaries that a process has mapped, from /proc/PID/maps. */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    uint64_t device, inode;
} FileIdentity;

typedef struct {
    uint64_t start, end; /* from the mapping of the file's first byte to the last after it */
    FileIdentity file;
    char *path;
} MappedBinary;

typedef LIST(MappedBinary) MappedBinaries;

/* Only files of which some part can be executed, lowest first. False, with errno set, if the list
 * cannot be opened. */
bool mappings_read(pid_t pid, MappedBinaries *mappings);
void mappings_clear(MappedBinaries *mappings);
#define AUTO_MAPPINGS __attribute__((cleanup(mappings_clear)))

/* NULL if the address lies in none of them. */
const MappedBinary *mapping_at(const MappedBinaries *mappings, uint64_t address);
/* A descriptor of the file as the process sees it, or as gpuwhy does once that has gone; or -1. */
int mapping_open(pid_t pid, const MappedBinary *mapping);
