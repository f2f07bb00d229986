#include "source/program/tally.h"

#include "model/sections/program.h"

#include <stdlib.h>

#define MOST_ENTRIES 8192
#define SLOT_BITS 14
#define SLOTS (1 << SLOT_BITS)
#define MOST_LISTED 48
/* Larger grids fill any GPU, and vary with the input's size, so they share an entry. */
#define LARGEST_EXACT_GRID 512

typedef struct {
    TraceEvent longest;
    double launches, seconds;
    bool communicates;
} Entry;

struct Tally {
    const KernelNames *names;
    double seconds;
    size_t count;
    Entry entries[MOST_ENTRIES];
    Entry *slots[SLOTS];
};

Tally *tally_new(const KernelNames *names)
{
    Tally *tally = alloc_zeroed(1, sizeof *tally);
    tally->names = names;
    return tally;
}

static uint64_t grid_class(const TraceEvent *kernel)
{
    return kernel->size <= LARGEST_EXACT_GRID ? kernel->size : LARGEST_EXACT_GRID + 1;
}

static bool same_entry(const TraceEvent *a, const TraceEvent *b)
{
    return a->name_id == b->name_id && grid_class(a) == grid_class(b) && a->threads == b->threads &&
           a->registers == b->registers && a->shared_bytes == b->shared_bytes;
}

static Entry **slot_for(Tally *tally, const TraceEvent *kernel)
{
    uint64_t shape = (uint64_t)kernel->shared_bytes << 32 | (uint64_t)kernel->threads << 16;
    uint64_t key = kernel->name_id ^ shape ^ grid_class(kernel);
    size_t slot = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
    while (tally->slots[slot] && !same_entry(&tally->slots[slot]->longest, kernel))
        slot = (slot + 1) % SLOTS;
    return &tally->slots[slot];
}

static bool has_name(const Tally *tally, uint64_t name_id)
{
    for (size_t i = 0; i < tally->count; i++)
        if (tally->entries[i].longest.name_id == name_id)
            return true;
    return false;
}

Counted tally_add(Tally *tally, const TraceEvent *kernel)
{
    double seconds = (kernel->end - kernel->start) * 1e-9;
    tally->seconds += seconds;
    Counted counted = {0};
    Entry **slot = slot_for(tally, kernel);
    if (!*slot) {
        if (tally->count == MOST_ENTRIES)
            return counted;
        counted.new_name = !has_name(tally, kernel->name_id);
        *slot = &tally->entries[tally->count++];
        (*slot)->longest = *kernel;
        (*slot)->communicates =
            kernel_name_communicates(kernel_names_find(tally->names, kernel->name_id));
    }
    Entry *entry = *slot;
    entry->launches++;
    entry->seconds += seconds;
    if (kernel->end - kernel->start > entry->longest.end - entry->longest.start)
        entry->longest = *kernel;
    counted.communicates = entry->communicates;
    return counted;
}

static int longer_first(const void *a, const void *b)
{
    double first = ((const Entry *)a)->seconds, second = ((const Entry *)b)->seconds;
    return (first < second) - (first > second);
}

static json_t *describe(const Tally *tally, const Entry *entry)
{
    json_t *kernel = json_object();
    AUTO_FREE char *name =
        kernel_name_readable(kernel_names_find(tally->names, entry->longest.name_id));
    member_set_text(kernel, KERNEL_NAME, name);
    member_set_number(kernel, KERNEL_LAUNCHES, entry->launches);
    member_set_number(kernel, KERNEL_SECONDS, entry->seconds);
    member_set_number(kernel, KERNEL_BLOCKS, entry->longest.size);
    member_set_number(kernel, KERNEL_THREADS, entry->longest.threads);
    member_set_number(kernel, KERNEL_REGISTERS, entry->longest.registers);
    member_set_number(kernel, KERNEL_SHARED_BYTES, entry->longest.shared_bytes);
    if (entry->communicates)
        member_set_flag(kernel, KERNEL_COMMUNICATES, true);
    return kernel;
}

void tally_record(const Tally *tally, Facts *use)
{
    AUTO_FREE Entry *sorted = alloc_zeroed(tally->count + 1, sizeof *sorted);
    memcpy(sorted, tally->entries, tally->count * sizeof *sorted);
    qsort(sorted, tally->count, sizeof *sorted, longer_first);
    member_set_number(use, USE_ALL_KERNEL_SECONDS, tally->seconds);
    member_append(use, USE_KERNELS, NULL);
    for (size_t i = 0; i < tally->count && i < MOST_LISTED; i++)
        member_append(use, USE_KERNELS, describe(tally, &sorted[i]));
}
