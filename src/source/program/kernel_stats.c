#include "source/program/kernel_stats.h"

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
} KernelTotals;

struct KernelStats {
    const KernelNames *names;
    double seconds;
    size_t count;
    KernelTotals entries[MOST_ENTRIES];
    KernelTotals *slots[SLOTS];
};

KernelStats *kernel_stats_new(const KernelNames *names)
{
    KernelStats *stats = alloc_zeroed(1, sizeof *stats);
    stats->names = names;
    return stats;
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

static KernelTotals **slot_for(KernelStats *stats, const TraceEvent *kernel)
{
    uint64_t shape = (uint64_t)kernel->shared_bytes << 32 | (uint64_t)kernel->threads << 16;
    uint64_t key = kernel->name_id ^ shape ^ grid_class(kernel);
    size_t slot = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
    while (stats->slots[slot] && !same_entry(&stats->slots[slot]->longest, kernel))
        slot = (slot + 1) % SLOTS;
    return &stats->slots[slot];
}

static bool has_name(const KernelStats *stats, uint64_t name_id)
{
    for (size_t i = 0; i < stats->count; i++)
        if (stats->entries[i].longest.name_id == name_id)
            return true;
    return false;
}

CountedKernel kernel_stats_add(KernelStats *stats, const TraceEvent *kernel)
{
    double seconds = (kernel->end - kernel->start) * 1e-9;
    stats->seconds += seconds;
    CountedKernel counted = {0};
    KernelTotals **slot = slot_for(stats, kernel);
    if (!*slot) {
        if (stats->count == MOST_ENTRIES)
            return counted;
        counted.new_name = !has_name(stats, kernel->name_id);
        *slot = &stats->entries[stats->count++];
        (*slot)->longest = *kernel;
        (*slot)->communicates =
            kernel_name_communicates(kernel_names_find(stats->names, kernel->name_id));
    }
    KernelTotals *entry = *slot;
    entry->launches++;
    entry->seconds += seconds;
    if (kernel->end - kernel->start > entry->longest.end - entry->longest.start)
        entry->longest = *kernel;
    counted.communicates = entry->communicates;
    return counted;
}

static int longer_first(const void *a, const void *b)
{
    double first = ((const KernelTotals *)a)->seconds, second = ((const KernelTotals *)b)->seconds;
    return (first < second) - (first > second);
}

static json_t *describe(const KernelStats *stats, const KernelTotals *entry)
{
    json_t *kernel = json_object();
    AUTO_FREE char *name =
        kernel_name_readable(kernel_names_find(stats->names, entry->longest.name_id));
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

void kernel_stats_record(const KernelStats *stats, Facts *use)
{
    AUTO_FREE KernelTotals *sorted = alloc_zeroed(stats->count + 1, sizeof *sorted);
    memcpy(sorted, stats->entries, stats->count * sizeof *sorted);
    qsort(sorted, stats->count, sizeof *sorted, longer_first);
    member_set_number(use, USE_ALL_KERNEL_SECONDS, stats->seconds);
    member_append(use, USE_KERNELS, NULL);
    for (size_t i = 0; i < stats->count && i < MOST_LISTED; i++)
        member_append(use, USE_KERNELS, describe(stats, &sorted[i]));
}
