#include "source/program/kernel_names.h"

#include "base/demangle.h"

#include <stdlib.h>
#include <string.h>

#define MOST_NAMES 8192
#define LONGEST_READABLE 400

static const char *lookup(const KernelNames *names, uint64_t id)
{
    FOR_EACH(name, *names)
        if (name.id == id)
            return name.mangled;
    return NULL;
}

void kernel_names_add(KernelNames *names, uint64_t id, const char *mangled)
{
    if (*mangled && names->count < MOST_NAMES && !lookup(names, id))
        LIST_ADD(*names, (KernelName){id, text_copy(mangled)});
}

const char *kernel_names_find(const KernelNames *names, uint64_t id)
{
    const char *name = lookup(names, id);
    return name ? name : "(unnamed)";
}

void kernel_names_clear(KernelNames *names)
{
    FOR_EACH(name, *names)
        free(name.mangled);
    free(names->items);
    *names = (KernelNames){0};
}

bool kernel_name_communicates(const char *mangled)
{
    return text_starts_with(mangled, "nccl") || text_contains(mangled, "ncclKernel") ||
           text_contains(mangled, "ncclDevKernel") || text_contains(mangled, "ncclSym");
}

static void drop_parameters(char *name)
{
    size_t end = strlen(name);
    if (end == 0 || name[end - 1] != ')')
        return;
    for (int depth = 0; end-- > 0;) {
        depth += (name[end] == ')') - (name[end] == '(');
        if (depth == 0) {
            name[end] = '\0';
            return;
        }
    }
}

char *kernel_name_readable(const char *mangled)
{
    AUTO_FREE char *plain = demangle(mangled);
    drop_parameters(plain);
    return text_format("%.*s", LONGEST_READABLE,
                       plain + (text_starts_with(plain, "void ") ? strlen("void ") : 0));
}
