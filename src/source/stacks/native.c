#include "source/stacks/native.h"

#include "source/stacks/clock.h"
#include "source/stacks/native_binary.h"
#include "source/stacks/native_libraries.h"

#include <stdlib.h>

/* Each of the job's own binaries keeps a descriptor, and the usual limit is 1,024. */
#define MOST_OWN_BINARIES 256
#define MOST_BINARIES 4096
#define MOST_PLACES 65536
/* Generated code lies in no binary, so its addresses must not each have the mappings read. */
#define READINGS_A_SECOND 8

typedef struct {
    pid_t pid;
    MappedBinaries mappings;
    int64_t second;
    int readings; /* of its mappings in that second */
} NativeProcess;

struct NativeStacks {
    Names *names;
    LIST(NativeProcess) processes;
    Map binaries; /* NativeBinary by FileIdentity */
    size_t own_binaries, places;
};

NativeStacks *native_stacks_new(Names *names)
{
    NativeStacks *stacks = alloc_zeroed(1, sizeof *stacks);
    stacks->names = names;
    return stacks;
}

static void forget_binaries(NativeStacks *stacks)
{
    FOR_EACH_IN_MAP(NativeBinary, binary, stacks->binaries)
        native_binary_clear(binary);
    map_clear(&stacks->binaries);
    stacks->own_binaries = stacks->places = 0;
}

void native_stacks_free(NativeStacks *stacks)
{
    if (!stacks)
        return;
    FOR_EACH(process, stacks->processes)
        mappings_clear(&process.mappings);
    free(stacks->processes.items);
    forget_binaries(stacks);
    free(stacks);
}

static NativeBinary *binary_of(NativeStacks *stacks, pid_t pid, const MappedBinary *mapping)
{
    NativeBinary *binary = map_find(&stacks->binaries, &mapping->file, sizeof mapping->file);
    if (binary)
        return binary;
    if (stacks->own_binaries == MOST_OWN_BINARIES || map_count(&stacks->binaries) == MOST_BINARIES)
        forget_binaries(stacks);
    binary = map_at(&stacks->binaries, &mapping->file, sizeof mapping->file, sizeof *binary);
    native_binary_meet(binary, pid, mapping, stacks->names);
    stacks->own_binaries += !binary->library;
    return binary;
}

static NativeProcess *process_of(NativeStacks *stacks, pid_t pid)
{
    for (size_t i = 0; i < stacks->processes.count; i++)
        if (stacks->processes.items[i].pid == pid)
            return &stacks->processes.items[i];
    LIST_ADD(stacks->processes, (NativeProcess){.pid = pid});
    return &stacks->processes.items[stacks->processes.count - 1];
}

void native_stacks_meet(NativeStacks *stacks, pid_t pid)
{
    NativeProcess *process = process_of(stacks, pid);
    MappedBinaries mappings = {0};
    /* A process that has exited lists nothing. */
    if (!mappings_read(pid, &mappings) || mappings.count == 0)
        return;
    mappings_clear(&process->mappings);
    process->mappings = mappings;
    FOR_EACH(mapping, mappings)
        binary_of(stacks, pid, &mapping);
}

void native_stacks_forget(NativeStacks *stacks, pid_t pid)
{
    NativeProcess *process = process_of(stacks, pid);
    mappings_clear(&process->mappings);
    *process = stacks->processes.items[--stacks->processes.count];
}

static bool may_read_again(NativeProcess *process)
{
    int64_t second = clock_now() / SECOND;
    if (second != process->second)
        process->readings = 0;
    process->second = second;
    return process->readings++ < READINGS_A_SECOND;
}

static bool all_mapped(const NativeProcess *process, const uint64_t *addresses, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!mapping_at(&process->mappings, addresses[i] - 1))
            return false;
    return true;
}

static void add_frames(NativeStacks *stacks, const NativeProcess *process, uint64_t address,
                       NativeFrames *frames)
{
    const MappedBinary *mapping = mapping_at(&process->mappings, address);
    if (!mapping)
        return;
    NativeBinary *binary = binary_of(stacks, process->pid, mapping);
    size_t known = map_count(&binary->places);
    const NativeFrames *found =
        native_binary_frames(binary, process->pid, mapping, address, stacks->names);
    FOR_EACH(frame, *found)
        LIST_ADD(*frames, frame);
    stacks->places += map_count(&binary->places) - known;
    if (stacks->places < MOST_PLACES)
        return;
    FOR_EACH_IN_MAP(NativeBinary, each, stacks->binaries)
        native_binary_forget_places(each);
    stacks->places = 0;
}

const Stack *native_stack(NativeStacks *stacks, pid_t pid, const uint64_t *addresses, size_t count)
{
    NativeProcess *process = process_of(stacks, pid);
    if (!all_mapped(process, addresses, count) && may_read_again(process))
        native_stacks_meet(stacks, pid);
    NativeFrames frames = {0};
    /* A return address may belong to the next line; the byte before it is part of the call. */
    for (size_t i = 0; i < count; i++)
        add_frames(stacks, process, addresses[i] - 1, &frames);
    if (frames.count == 0)
        return NULL;
    mark_linked_libraries(frames.items, frames.count);
    const Stack *stack = names_stack(stacks->names, frames.items, frames.count);
    free(frames.items);
    return stack;
}
