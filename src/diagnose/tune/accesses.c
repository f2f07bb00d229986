/* What the instrumented run of a user's kernel shows. */
#include "diagnose/job/job.h"
#include "diagnose/thresholds.h"
#include "diagnose/tune/waste.h"

#include <stdlib.h>

#define BANKS_BYTES (BANKS * BANK_BYTES)
#define NEARLY_ALL 0.9
#define NOT_INSTRUMENTED "the kernel could not be instrumented"

static const CauseId causes[WASTE_KINDS] = {CAUSE_UNCOALESCED_ACCESS, CAUSE_BANK_CONFLICTS,
                                            CAUSE_REGISTER_SPILLS, CAUSE_REGISTER_SPILLS};

/* " at tile.cu:20", or nothing if no line is known. */
static char *at_line(const Waste *waste)
{
    if (!waste->worst || waste->worst->place.line <= 0)
        return text_copy("");
    AUTO_FREE char *name = code_place_name(&waste->worst->place);
    return text_format(" at %s", name);
}

/* Its accesses are not those of the kernel that was meant, if it did not do its work. */
static bool did_its_work(const TunedKernel *kernel)
{
    return kernel->fastest && kernel->wrote && !kernel->misfits;
}

static void tell_sectors(Finding *finding, const LineAccess *line)
{
    finding_evidence(
        finding, "Each warp's %s touches %.1f sectors of 32 bytes, where %.1f would hold its data.",
        line->operation ? line->operation : "access", line->transactions / line->requests,
        line->needed / line->requests);
    if (text_equal(line->operation, ACCESS_ATOMIC))
        finding_fix(finding, "Sum within the block in shared memory first, and let neighbouring "
                             "threads add to neighbouring elements.");
    else if (known(line->stride))
        finding_fix(finding, "Let threadIdx.x run along the index that changes fastest in memory, "
                             "and keep each member of a struct in an array of its own. If both "
                             "orders are needed, pass the data through a tile in shared memory.");
    else
        finding_fix(finding, "Let the 32 threads of a warp use neighbouring elements: make the "
                             "block 32 wide along x, or sort the indices if they come from data.");
}

/* The bytes to add to a row that threadIdx.x walks down; 0 if its length is not the trouble. In a
 * narrow block, one pass serves several values of threadIdx.y, which read neighbouring columns. So
 * a row must be an odd multiple of what they read together. */
static int padding_for(const LineAccess *line, const BlockSize *size)
{
    int word = line->bytes > BANK_BYTES ? line->bytes : BANK_BYTES;
    long width = size->block ? strtol(size->block, NULL, 10) : size->threads;
    double columns = size->block && width > 0 ? (double)BANKS_BYTES / word / (double)width : 1;
    double together = word * exp2(fmax(0, ceil(log2(columns * line->bytes / word))));
    if (line->bytes <= 0 || !(line->stride >= 8.0 * line->bytes))
        return 0;
    return (int)fmod(3 * together - fmod(line->stride, 2 * together), 2 * together);
}

static void tell_banks(Finding *finding, const LineAccess *line, const BlockSize *size)
{
    finding_evidence(
        finding,
        "Each warp's %s takes %.1f passes over shared memory's banks, where %.1f would do.",
        line->operation ? line->operation : "access", line->transactions / line->requests,
        line->needed / line->requests);
    int padding = padding_for(line, size);
    AUTO_FREE char *example = text_format(", as in tile[ROWS][%.0f + %d]",
                                          line->stride / BANK_BYTES, padding / BANK_BYTES);
    if (padding > 0)
        finding_fix(finding,
                    "Pad each row of the array by %d bytes%s, so that neighbouring threads reach "
                    "different banks.",
                    padding, line->bytes == BANK_BYTES ? example : "");
    else
        finding_fix(finding, "Change the index so that neighbouring threads use neighbouring "
                             "elements. If it comes from data, padding will not help.");
}

static void tell_spills(Finding *finding, const Waste *waste)
{
    const BlockSize *size = waste->size;
    const struct UnboundedRun *freed = &size->accesses.unbounded;
    where_add(finding, size->accesses.kernel, 1);
    finding_evidence(finding,
                     "Each thread has %d registers, and keeps what does not fit in local memory.",
                     size->registers);
    if (waste->measured) {
        finding_evidence(
            finding,
            "Compiled without its bounds, it uses %.0f registers and takes %s instead of %s.",
            freed->registers, text_seconds(freed->seconds).text, text_seconds(size->seconds).text);
        finding_fix(finding,
                    "Relax its __launch_bounds__ or --maxrregcount. The compiler needs "
                    "to allow for only one block of %d threads.",
                    size->threads);
        return;
    }
    finding_evidence(finding, "How often it uses those values was not measured.");
    finding_fix(finding,
                "Keep fewer values alive at once: give each thread a smaller tile, or "
                "unroll less.%s",
                size->registers < 255 ? " A smaller block leaves each thread more registers." : "");
}

static void tell_lines(Finding *finding, const Waste *waste)
{
    const LineAccess *worst = waste->worst;
    FOR_EACH(line, waste->size->accesses.lines)
        where_add(finding, line.place, line.place.line > 0 ? wasted_cycles(&line, waste->kind) : 0);
    if (waste->kind == WASTE_SECTORS) {
        tell_sectors(finding, worst);
    } else if (waste->kind == WASTE_BANKS) {
        tell_banks(finding, worst, waste->size);
    } else {
        finding_evidence(finding,
                         "Each thread has %s there, since registers cannot be indexed at run time.",
                         text_bytes(waste->size->local_bytes).text);
        finding_fix(finding, "Make each index a constant, by unrolling its loop with #pragma "
                             "unroll and fixed bounds, or move the array to shared memory.");
    }
    if (waste->kind != WASTE_ARRAYS && known(worst->stride))
        finding_evidence(finding, "Neighbouring threads use addresses %.0f bytes apart.",
                         worst->stride);
    if (waste->share > NEARLY_ALL)
        finding_evidence(finding,
                         "By a rough estimate, that takes nearly all of the kernel's time.");
    else if (known(waste->share))
        finding_evidence(finding,
                         "By a rough estimate, that takes %.0f%% of the kernel's %s, unless other "
                         "work hides it.",
                         100 * waste->share, text_seconds(waste->size->seconds).text);
}

/* The leader's if it merits a warning; else the costliest among all that were examined. */
static Waste waste_to_tell(const Subject *gpu, const TunedKernel *kernel, WasteKind kind)
{
    Waste own = waste_of(gpu, kernel, tuned_leader(kernel), kind), told = own;
    for (size_t i = 0; !own.costly && i < kernel->sizes.count; i++) {
        const BlockSize *size = &kernel->sizes.items[i];
        Waste other = waste_of(gpu, kernel, size, kind);
        if (other.costly && size->seconds >= TUNE_CLEARLY_SLOWER * own.size->seconds &&
            (!told.costly || size->seconds > told.size->seconds))
            told = other;
    }
    return told;
}

void tune_find_waste(const Subject *gpu, const TunedKernel *kernel)
{
    const BlockSize *leader = tuned_leader(kernel);
    for (WasteKind kind = 0; did_its_work(kernel) && kind < WASTE_KINDS; kind++) {
        Waste waste = waste_to_tell(gpu, kernel, kind);
        if (!waste.notable)
            continue;
        const BlockSize *size = waste.size;
        AUTO_FREE char *what = waste_describe(&waste);
        AUTO_FREE char *launch = tune_name_size(size, " threads per block");
        /* A shape that loses is no flaw of the code. */
        bool warns = waste.costly && (size == leader || !tune_same_variant(size, leader));
        Finding *finding = subject_find(gpu, causes[kind], warns ? SEVERITY_WARNING : SEVERITY_NOTE,
                                        "%s %s%s%s", kernel->name, what,
                                        kernel->shaped ? " at " : "", kernel->shaped ? launch : "");
        if (kind == WASTE_SPILLS)
            tell_spills(finding, &waste);
        else
            tell_lines(finding, &waste);
        where_settle(finding);
        if (size == leader || !kernel->best)
            continue;
        AUTO_FREE char *best = tune_name_size(leader, " threads per block");
        finding_fix(finding, "Use %s, which takes %s.", best, text_seconds(leader->seconds).text);
    }
}

char *tune_worst_waste(const Subject *gpu, const TunedKernel *kernel, const BlockSize *size)
{
    Waste worst = {0};
    for (WasteKind kind = 0; kind < WASTE_KINDS; kind++) {
        Waste waste = waste_of(gpu, kernel, size, kind);
        if (waste.costly && (!worst.costly || waste.share > worst.share))
            worst = waste;
    }
    if (!worst.costly)
        return NULL;
    AUTO_FREE char *what = waste_describe(&worst);
    AUTO_FREE char *where = at_line(&worst);
    return text_format("it %s%s", what, where);
}

static void list_accesses(const AccessRecord *record, Insight *insight)
{
    FOR_EACH(line, record->lines) {
        if (!line.memory || !line.operation ||
            !(line.requests > 0 && line.transactions > 0 && line.needed > 0))
            continue;
        json_t *row = json_object();
        AUTO_FREE char *where = code_place_name(&line.place);
        member_set_text(row, "where", where);
        member_set_text(row, "memory", line.memory);
        member_set_text(row, "operation", line.operation);
        member_set_number(row, "bytes", line.bytes);
        member_set_number(row, "requests", line.requests);
        member_set_number(row, "per_request", line.transactions / line.requests);
        member_set_number(row, "needed", line.needed / line.requests);
        member_append(insight->details, "accesses", row);
    }
}

static void say_harmless_waste(const Subject *gpu, const TunedKernel *kernel, Insight *insight)
{
    const BlockSize *size = tuned_leader(kernel);
    bool clean = size->accesses.lines.count > 0;
    for (WasteKind kind = 0; kind < WASTE_KINDS; kind++) {
        Waste waste = waste_of(gpu, kernel, size, kind);
        clean &= !waste.present;
        if (!waste.present || waste.notable)
            continue;
        AUTO_FREE char *what = waste_describe(&waste);
        AUTO_FREE char *where = at_line(&waste);
        insight_say(insight, "It %s%s, but that costs it little.", what, where);
    }
    if (clean)
        insight_say(insight, "No uncoalesced access, bank conflict or spill was found.");
}

void tune_explain_accesses(const Subject *gpu, const TunedKernel *kernel, Insight *insight)
{
    const BlockSize *size = tuned_leader(kernel);
    if (!did_its_work(kernel))
        return;
    if (text_equal(gpu->device->backend, "opencl"))
        insight_say(insight, "Loads and stores are examined only in CUDA and PTX kernels.");
    if (!size->examined)
        return;
    const AccessRecord *record = &size->accesses;
    if (record->problem) {
        insight_say(insight,
                    "It was timed, but could not be instrumented, so its loads and stores were not "
                    "examined. %s",
                    record->problem);
        diagnosis_not_checked(gpu->diagnosis, CAUSE_UNCOALESCED_ACCESS, gpu->index,
                              NOT_INSTRUMENTED);
        diagnosis_not_checked(gpu->diagnosis, CAUSE_BANK_CONFLICTS, gpu->index, NOT_INSTRUMENTED);
    }
    say_harmless_waste(gpu, kernel, insight);
    if (record->unknown_instructions > 0 && !record->problem)
        insight_say(insight,
                    "It has %d instruction%s for textures, bulk copies or matrix fragments, whose "
                    "accesses were not examined.",
                    record->unknown_instructions, record->unknown_instructions == 1 ? "" : "s");
    list_accesses(record, insight);
}
