#include "diagnose/tune/waste.h"

#include "diagnose/thresholds.h"
#include "hardware/limits.h"

/* An SM's cache serves one line, or one pass over the banks, in a cycle. A sector from beyond it
 * takes about this many, since the SMs share the memory's bandwidth. */
#define CYCLES_FOR_SECTOR 2
/* A store to part of a sector reads it and writes it. That errs low: an H100 takes up to 18. */
#define CYCLES_FOR_STORED_SECTOR (2 * CYCLES_FOR_SECTOR)
/* A table of this size stays in every SM's cache. */
#define CACHED_BYTES (64 * 1024)

static double global_cycles(const LineAccess *line)
{
    double extra = line->transactions - line->needed;
    /* Threads in a row, of which some are idle, leave gaps too. That is no matter of layout. */
    if (line->stride <= line->bytes || !(extra >= TUNE_LEAST_EXTRA_SECTORS * line->requests))
        return 0;
    bool cached = text_equal(line->operation, ACCESS_LOAD) && line->span_bytes <= CACHED_BYTES;
    double each =
        text_equal(line->operation, ACCESS_STORE) ? CYCLES_FOR_STORED_SECTOR : CYCLES_FOR_SECTOR;
    return fmax(line->extra_lines, cached ? 0 : each * line->unused_sectors);
}

double wasted_cycles(const LineAccess *line, WasteKind kind)
{
    if (!(line->requests > 0 && line->needed > 0 && line->transactions > 0))
        return 0;
    if (kind == WASTE_ARRAYS && text_equal(line->memory, MEMORY_LOCAL))
        return line->transactions;
    if (line->transactions < TUNE_WASTEFUL_RATIO * line->needed)
        return 0;
    if (kind == WASTE_BANKS && text_equal(line->memory, MEMORY_SHARED))
        return line->transactions - line->needed;
    return kind == WASTE_SECTORS && text_equal(line->memory, MEMORY_GLOBAL) ? global_cycles(line)
                                                                            : 0;
}

double spilled_bytes(const BlockSize *size)
{
    double bytes = size->local_bytes - size->accesses.array_bytes;
    return bytes >= TUNE_STACK_PADDING ? bytes : 0;
}

/* The share of its time beyond what a plain copy of the bytes that it uses would take. No fix can
 * save more than that. */
static double headroom(const Subject *gpu, const TunedKernel *kernel, const BlockSize *size)
{
    double bytes = 0;
    FOR_EACH(line, size->accesses.lines)
        bytes += text_equal(line.memory, MEMORY_GLOBAL) ? line.needed * SECTOR_BYTES : 0;
    double rate = TUNE_MEMORY_BOUND * limit_memory(gpu->device) * 1e9;
    double least_seconds = fmin(bytes, kernel->buffer_bytes) / rate;
    return known(least_seconds) ? fmax(0, 1 - least_seconds / size->seconds) : 1;
}

static Waste spills_of(const Subject *gpu, const TunedKernel *kernel, const BlockSize *size)
{
    Waste waste = {WASTE_SPILLS, size, .present = spilled_bytes(size) > 0, .share = NAN};
    const struct UnboundedRun *freed = &size->accesses.unbounded;
    if (!waste.present)
        return waste;
    double gain = 1 - freed->seconds / size->seconds;
    /* A copy that spills nearly as much, and is no faster, shows nothing. */
    waste.measured = known(gain) && known(freed->registers) &&
                     freed->local_bytes < size->local_bytes &&
                     (freed->local_bytes - size->accesses.array_bytes < TUNE_MANY_SPILLED_BYTES ||
                      gain >= TUNE_CLEAR_GAIN);
    if (waste.measured) {
        waste.share = fmax(0, gain);
        waste.costly = gain >= TUNE_CLEAR_GAIN;
        waste.notable = gain >= TUNE_NOTABLE_WASTE;
    } else {
        waste.notable = headroom(gpu, kernel, size) >= TUNE_COSTLY_WASTE;
        waste.costly = waste.notable && spilled_bytes(size) >= TUNE_MANY_SPILLED_BYTES;
    }
    return waste;
}

Waste waste_of(const Subject *gpu, const TunedKernel *kernel, const BlockSize *size, WasteKind kind)
{
    if (kind == WASTE_SPILLS)
        return spills_of(gpu, kernel, size);
    Waste waste = {.kind = kind, .size = size, .share = NAN};
    /* ptxas may have found room in registers for an array that the PTX keeps in memory. */
    if (kind == WASTE_ARRAYS && size->local_bytes == 0)
        return waste;
    double cycles = 0, most = 0;
    for (size_t i = 0; i < size->accesses.lines.count; i++) {
        const LineAccess *line = &size->accesses.lines.items[i];
        double own = wasted_cycles(line, kind);
        if (own > most) {
            most = own;
            waste.worst = line;
        }
        cycles += own > 0 ? own : 0;
    }
    waste.present = waste.worst != NULL;
    double sms = fact_number(gpu->facts, FACT_SM_COUNT);
    double hertz = fact_number(gpu->facts, FACT_RATED_SM_MHZ) * 1e6;
    double share = cycles / (size->seconds * hertz * (size->blocks < sms ? size->blocks : sms));
    if (known(share))
        waste.share = fmin(share, headroom(gpu, kernel, size));
    waste.costly = waste.present && waste.share >= TUNE_COSTLY_WASTE;
    waste.notable = waste.present && !(waste.share < TUNE_NOTABLE_WASTE);
    return waste;
}

char *waste_describe(const Waste *waste)
{
    const LineAccess *line = waste->worst;
    if (waste->kind == WASTE_SPILLS)
        return text_format("spills %s of registers a thread",
                           text_bytes(spilled_bytes(waste->size)).text);
    if (waste->kind == WASTE_ARRAYS)
        return text_copy("keeps an array in local memory");
    if (waste->kind == WASTE_SECTORS)
        return text_format("has uncoalesced %ss", line->operation ? line->operation : "load");
    double ways = line->transactions / line->needed;
    if (fabs(ways - line->worst_ratio) < 0.5 || !known(line->worst_ratio))
        return text_format("has %.0f-way bank conflicts", ways);
    return text_format("has bank conflicts of up to %.0f ways", line->worst_ratio);
}
