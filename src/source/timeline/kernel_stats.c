#include "source/timeline/kernel_stats.h"

#include "hardware/kernel_kinds.h"
#include "model/sections/program.h"

#include <stdlib.h>

#define MOST_ENTRIES 8192
#define MOST_LISTED 48
/* Larger grids fill any GPU, and vary with the input's size, so they share an entry. */
#define LARGEST_EXACT_GRID 512

typedef struct {
    const char *name;
    int32_t shared_bytes;
    int32_t threads, registers, blocks;
} LaunchShape;

typedef struct {
    GpuOperation longest;
    double launches, seconds;
    bool communicates;
} KernelTotals;

CountedKernel kernel_stats_add(KernelStats *stats, const GpuOperation *kernel)
{
    double seconds = (kernel->end - kernel->start) * 1e-9;
    stats->seconds += seconds;
    CountedKernel counted = {0};
    LaunchShape shape = {kernel->name, kernel->shared_bytes, kernel->threads, kernel->registers,
                         kernel->size <= LARGEST_EXACT_GRID ? (int32_t)kernel->size : -1};
    KernelTotals *entry = map_find(&stats->shapes, &shape, sizeof shape);
    if (!entry) {
        if (map_count(&stats->shapes) == MOST_ENTRIES)
            return counted;
        bool *seen = map_at(&stats->names, &kernel->name, sizeof kernel->name, sizeof *seen);
        counted.new_name = !*seen;
        *seen = true;
        entry = map_at(&stats->shapes, &shape, sizeof shape, sizeof *entry);
        entry->longest = *kernel;
        entry->communicates = text_equal(kernel_kind(kernel->name).class, CLASS_COLLECTIVE);
    }
    entry->launches++;
    entry->seconds += seconds;
    if (kernel->end - kernel->start > entry->longest.end - entry->longest.start)
        entry->longest = *kernel;
    counted.communicates = entry->communicates;
    return counted;
}

static double seconds_of(const void *entry)
{
    return ((const KernelTotals *)entry)->seconds;
}

static json_t *describe(const KernelTotals *entry, double scale)
{
    json_t *kernel = json_object();
    member_set_text(kernel, KERNEL_NAME, entry->longest.name);
    member_set_number(kernel, KERNEL_LAUNCHES, fmax(1, round(entry->launches * scale)));
    member_set_number(kernel, KERNEL_SECONDS, entry->seconds * scale);
    member_set_number(kernel, KERNEL_BLOCKS, entry->longest.size ? entry->longest.size : NAN);
    member_set_number(kernel, KERNEL_THREADS, entry->longest.threads);
    member_set_number(kernel, KERNEL_REGISTERS, entry->longest.registers);
    member_set_number(kernel, KERNEL_SHARED_BYTES, entry->longest.shared_bytes);
    if (entry->communicates)
        member_set_flag(kernel, KERNEL_COMMUNICATES, true);
    return kernel;
}

void kernel_stats_record(const KernelStats *stats, double scale, Facts *use)
{
    member_set_number(use, USE_ALL_KERNEL_SECONDS, stats->seconds * scale);
    member_set(use, USE_KERNELS, json_array());
    MapValues longest = map_greatest(&stats->shapes, seconds_of, MOST_LISTED);
    FOR_EACH(entry, longest)
        member_append(use, USE_KERNELS, describe(entry, scale));
    free(longest.items);
}

void kernel_stats_clear(KernelStats *stats)
{
    map_clear(&stats->shapes);
    map_clear(&stats->names);
}
