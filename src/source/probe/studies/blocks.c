/* A kernel that stages data in shared memory, at every block size, with and without its barrier. */
#include "source/probe/studies/common.h"

#define TILE 512 /* floats a block; a block of more threads has one for each */
#define SIZE_STEP 32
#define LARGEST_TRIED_BLOCK 1024
#define BARRIERS 16384
#define BLOCKS_SALT 2
#define BLOCKS_POINT_SECONDS 0.006

typedef struct {
    Buffer from, to;
    uint32_t tile;
    float stamp; /* new for each point, so that an earlier one's output cannot pass for it */
} Staging;

static bool tile_is_right(Gpu *gpu, const Staging *staging, size_t block)
{
    float values[LARGEST_TRIED_BLOCK] = {0};
    size_t first = block * staging->tile;
    gpu_read(gpu, values, staging->to, first * sizeof(float), staging->tile * sizeof(float));
    for (size_t i = 0; i < staging->tile; i++)
        if (values[i] != (float)(data_float(first + i, BLOCKS_SALT) + staging->stamp))
            return false;
    return true;
}

static Kernel staging_kernel(Gpu *gpu, unsigned threads, bool barrier)
{
    AUTO_FREE char *name =
        text_format("k_stage%s%s", threads > TILE ? "_wide" : "", barrier ? "" : "_free");
    return gpu_kernel(gpu, "study_blocks", name);
}

static bool accepts(ProbeRun *run, Kernel kernel, unsigned threads)
{
    int most = gpu_kernel_traits(run->gpu, kernel).max_threads;
    return (int)threads <= (most > 0 ? most : fact_int(run->gpu->facts, FACT_MAX_BLOCK_THREADS, 0));
}

static void describe_size(Gpu *gpu, Measurement *curve, const Launch *launch, uint32_t tile)
{
    KernelTraits traits = gpu_kernel_traits(gpu, launch->kernel);
    int resident = gpu_resident_blocks(gpu, launch);
    Facts *size = json_object();
    member_set_number(size, "threads", launch->threads);
    member_set_number(size, "tile_bytes", tile * sizeof(float));
    member_set_number(size, "registers", traits.registers < 0 ? NAN : traits.registers);
    member_set_number(size, "shared_bytes", traits.shared_bytes < 0 ? NAN : traits.shared_bytes);
    member_set_number(size, "driver_resident_blocks", resident < 0 ? NAN : resident);
    member_append(curve->details, "sizes", size);
}

static bool measure_size(ProbeRun *run, Staging *staging, Measurement *curve, unsigned threads)
{
    bool barrier = !member_is_false(curve->params, "barrier");
    staging->tile = threads > TILE ? threads : TILE;
    staging->stamp++;
    Launch launch = {staging_kernel(run->gpu, threads, barrier),
                     staging->from.bytes / sizeof(float) / staging->tile, threads,
                     .arguments = {ARGUMENT(staging->from.handle), ARGUMENT(staging->to.handle),
                                   ARGUMENT(staging->tile), ARGUMENT(staging->stamp)}};
    if (!accepts(run, launch.kernel, threads))
        return gpu_ok(run->gpu);
    Estimate time = probe_time_launch(run, &launch, BLOCKS_POINT_SECONDS);
    bool right =
        tile_is_right(run->gpu, staging, 0) && tile_is_right(run->gpu, staging, launch.blocks - 1);
    if (!study_verify(run, right, "A copy through shared memory"))
        return false;
    study_add_point(curve, threads,
                    2.0 * launch.blocks * staging->tile * sizeof(float) / time.value / 1e9);
    if (barrier)
        describe_size(run->gpu, curve, &launch, staging->tile);
    return true;
}

static void measure_barrier(ProbeRun *run, Buffer result)
{
    Kernel kernel = gpu_kernel(run->gpu, "study_blocks", "k_barriers");
    Measurement *curve = probe_record_curve(run, FIGURE_BLOCKS_BARRIER);
    uint32_t count = BARRIERS;
    for (unsigned threads = SIZE_STEP;
         threads <= LARGEST_TRIED_BLOCK && accepts(run, kernel, threads); threads *= 2) {
        count += 16;
        Launch launch = {kernel, 1, threads,
                         .arguments = {ARGUMENT(result.handle), ARGUMENT(count)}};
        Estimate time = probe_time_launch(run, &launch, BLOCKS_POINT_SECONDS);
        if (!study_verify(run, study_read_word(run->gpu, result, 0) == count,
                          "A count of barriers"))
            return;
        study_add_point(curve, threads, time.value / count * 1e9);
    }
}

static void measure(ProbeRun *run)
{
    size_t bytes = study_fit(run, study_on_cpu(run) ? 2 * MIB : 512 * MIB, 2);
    if (!bytes)
        return;
    Staging staging = {.from = data_buffer(run, bytes, BLOCKS_SALT),
                       .to = gpu_allocate(run->gpu, bytes)};
    Measurement *with = probe_record_curve(run, FIGURE_BLOCKS_CURVE);
    Measurement *without = probe_record_curve(run, FIGURE_BLOCKS_CURVE);
    member_set_flag(without->params, "barrier", false);
    member_set_number(with->details, "buffer_bytes", bytes);
    for (unsigned threads = SIZE_STEP; threads <= LARGEST_TRIED_BLOCK; threads += SIZE_STEP)
        if (!measure_size(run, &staging, with, threads) ||
            !measure_size(run, &staging, without, threads))
            return;
    if (with->points.count < LARGEST_TRIED_BLOCK / SIZE_STEP)
        probe_incident(
            run, INCIDENT_UNAVAILABLE, run->name,
            "Blocks of more than %zu threads are left out: the driver does not offer them.",
            with->points.count * SIZE_STEP);
    /* A CPU's compiler turns barriers into loops, and drops those with nothing between them. */
    if (!study_on_cpu(run))
        measure_barrier(run, staging.to);
}

const ProbeCode blocks_probe = {.measure = measure};
