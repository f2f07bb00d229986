/* The frames at the addresses of one binary. */
#pragma once

#include "base/map.h"
#include "source/stacks/mappings.h"
#include "source/stacks/native_lines.h"
#include "source/stacks/symbols.h"

typedef struct {
    const char *path; /* from Names */
    bool library, opened, has_all_symbols;
    Elf *elf;
    BinarySymbols symbols;
    NativeLines *lines; /* only of the job's own binaries: a library's can take gigabytes */
    Map places;         /* NativeFrames by offset */
} NativeBinary;

/* `binary` starts zeroed. The job's own is opened at once, as it may be deleted when it has run. */
void native_binary_meet(NativeBinary *binary, pid_t pid, const MappedBinary *mapping, Names *names);
/* At least one frame, the innermost first. They last until the next call. */
const NativeFrames *native_binary_frames(NativeBinary *binary, pid_t pid,
                                         const MappedBinary *mapping, uint64_t address,
                                         Names *names);
void native_binary_forget_places(NativeBinary *binary);
void native_binary_clear(NativeBinary *binary);
