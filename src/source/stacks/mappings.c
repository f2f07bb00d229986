#include "source/stacks/mappings.h"

#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A line is "start-end permissions offset major:minor inode path". */
static bool parse_line(char *line, MappedBinary *mapping, uint64_t *offset, bool *executable)
{
    char *at = line;
    mapping->path = strchr(line, '/');
    if (!mapping->path || mapping->path - line < (ptrdiff_t)sizeof "0-0 rwxp 0 0:0 0")
        return false;
    mapping->path[strcspn(mapping->path, "\n")] = '\0';
    mapping->start = strtoull(at, &at, 16);
    mapping->end = strtoull(at + 1, &at, 16);
    *executable = at[strlen(" rw")] == 'x';
    *offset = strtoull(at + strlen(" rwxp"), &at, 16);
    mapping->file.device = strtoull(at, &at, 16) << 32;
    mapping->file.device |= strtoull(at + 1, &at, 16);
    mapping->file.inode = strtoull(at, &at, 10);
    return true;
}

bool mappings_read(pid_t pid, MappedBinaries *mappings)
{
    AUTO_FREE char *path = text_format("/proc/%d/maps", pid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return false;
    AUTO_FREE char *line = NULL;
    MappedBinary first = {0}; /* of the file whose lines these are */
    bool listed = false;
    for (size_t room = 0; getline(&line, &room, maps) > 0;) {
        MappedBinary part;
        uint64_t offset;
        bool executable;
        if (!parse_line(line, &part, &offset, &executable))
            continue;
        bool same = memcmp(&part.file, &first.file, sizeof part.file) == 0;
        /* The segments of a small binary may all start in its first page. */
        if (offset == 0 && !(same && part.start == first.end)) {
            first = part;
            listed = false;
        } else if (!same) {
            continue;
        }
        first.end = part.end;
        if (executable && !listed) {
            LIST_ADD(*mappings, (MappedBinary){first.start, 0, first.file, text_copy(part.path)});
            listed = true;
        }
        if (listed)
            mappings->items[mappings->count - 1].end = part.end;
    }
    fclose(maps);
    return true;
}

void mappings_clear(MappedBinaries *mappings)
{
    FOR_EACH(mapping, *mappings)
        free(mapping.path);
    free(mappings->items);
    *mappings = (MappedBinaries){0};
}

static int against_mapping(const void *wanted, const void *item)
{
    uint64_t address = *(const uint64_t *)wanted;
    const MappedBinary *mapping = item;
    return address < mapping->start ? -1 : address >= mapping->end;
}

const MappedBinary *mapping_at(const MappedBinaries *mappings, uint64_t address)
{
    if (mappings->count == 0)
        return NULL;
    return bsearch(&address, mappings->items, mappings->count, sizeof(MappedBinary),
                   against_mapping);
}

int mapping_open(pid_t pid, const MappedBinary *mapping)
{
    int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
    AUTO_FREE char *path = text_format("/proc/%d/root%s", pid, mapping->path);
    int descriptor = open(path, flags);
    return descriptor >= 0 ? descriptor : open(mapping->path, flags);
}
