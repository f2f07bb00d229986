/* The names that the library sends, by their id. */
#pragma once

#include "base/text.h"

#include <stdint.h>

typedef struct {
    uint64_t id;
    char *mangled;
} KernelName;

typedef LIST(KernelName) KernelNames;

/* Names past a limit are left out. */
void kernel_names_add(KernelNames *names, uint64_t id, const char *mangled);
/* Never NULL. */
const char *kernel_names_find(const KernelNames *names, uint64_t id);
void kernel_names_clear(KernelNames *names);

bool kernel_name_communicates(const char *mangled);
/* Demangled where the machine has a C++ library, without return type and parameters. */
char *kernel_name_readable(const char *mangled);
