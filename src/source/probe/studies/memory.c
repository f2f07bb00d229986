/* Bandwidth by the size of the working set, by stride and by misalignment. */
#include "source/probe/studies/common.h"

#define ITEMS_A_THREAD 8 /* as in the kernels */
#define ITEM_WORDS 4
#define LARGEST_STRIDE 64 /* in words, like the offsets */
#define LARGEST_OFFSET 32
#define MEMORY_SALT 3
#define MEMORY_POINT_SECONDS 0.006

typedef struct {
    Buffer words, sums;
    unsigned threads;
    uint32_t stamp;
} WorkingSet;

/* The bytes that one launch goes through. */
static size_t traffic(const ProbeRun *run, const WorkingSet *set)
{
    return study_on_cpu(run) && set->words.bytes > 64 * MIB ? 64 * MIB : set->words.bytes;
}

static bool measure_sizes(ProbeRun *run, const WorkingSet *set)
{
    Measurement *curve = probe_record_curve(run, FIGURE_MEMORY_BY_SIZE);
    size_t piece_words = (size_t)set->threads * ITEMS_A_THREAD * ITEM_WORDS;
    size_t piece = piece_words * sizeof(uint32_t);
    for (size_t bytes = piece; bytes <= set->words.bytes;
         bytes = study_next_size(bytes, study_on_cpu(run) ? 2 : 4, piece)) {
        uint32_t pieces = (uint32_t)(bytes / piece);
        /* Whole laps, so that one launch carries on where the last one stopped. */
        size_t laps = (traffic(run, set) + bytes - 1) / bytes;
        Launch launch = {gpu_kernel(run->gpu, "study_memory", "k_reread"), laps * pieces,
                         set->threads,
                         .arguments = {ARGUMENT(set->words.handle), ARGUMENT(set->sums.handle),
                                       ARGUMENT(pieces)}};
        Estimate time = probe_time_launch(run, &launch, MEMORY_POINT_SECONDS);

        uint32_t sum = 0;
        for (size_t i = 0; i < ITEMS_A_THREAD; i++)
            for (size_t word = 0; word < ITEM_WORDS; word++)
                sum += data_word((pieces - 1) * piece_words + i * set->threads * ITEM_WORDS + word,
                                 MEMORY_SALT);
        if (!study_verify(run, study_read_word(run->gpu, set->sums, launch.blocks - 1) == sum,
                          "A sum over a working set"))
            return false;
        study_add_point(curve, bytes, (double)laps * bytes / time.value / 1e9);
    }
    return true;
}

/* GB/s of the words asked for; NAN after trouble or a wrong result. */
static double spaced_rate(ProbeRun *run, WorkingSet *set, bool writes, uint32_t stride,
                          uint32_t offset)
{
    size_t block_words = (size_t)set->threads * ITEMS_A_THREAD;
    size_t blocks = (traffic(run, set) / sizeof(uint32_t) - LARGEST_OFFSET) / stride / block_words;
    set->stamp++;
    Launch launch = {
        gpu_kernel(run->gpu, "study_memory", writes ? "k_write_spaced" : "k_read_spaced"), blocks,
        set->threads,
        .arguments = {ARGUMENT(set->words.handle),
                      writes ? ARGUMENT(set->stamp) : ARGUMENT(set->sums.handle), ARGUMENT(stride),
                      ARGUMENT(offset)}};
    Estimate time = probe_time_launch(run, &launch, MEMORY_POINT_SECONDS);

    bool right = true;
    uint32_t sum = 0;
    for (size_t i = 0; i < ITEMS_A_THREAD; i++) {
        size_t index = ((blocks - 1) * block_words + i * set->threads) * stride + offset;
        sum += data_word(index, MEMORY_SALT);
        if (writes)
            right &= study_read_word(run->gpu, set->words, index) ==
                     (uint32_t)index * 0x2c1b3c6dU + set->stamp;
    }
    if (!writes)
        right = study_read_word(run->gpu, set->sums, blocks - 1) == sum;
    if (!study_verify(run, right, writes ? "A strided write" : "A strided read"))
        return NAN;
    return (double)blocks * block_words * sizeof(uint32_t) / time.value / 1e9;
}

static bool measure_spacings(ProbeRun *run, WorkingSet *set, bool writes)
{
    static const uint32_t offsets[] = {0, 1, 2, 4, 8, 12, 16, 24, LARGEST_OFFSET};
    Measurement *strides = probe_record_curve(run, FIGURE_MEMORY_BY_STRIDE);
    Measurement *shifts = probe_record_curve(run, FIGURE_MEMORY_BY_OFFSET);
    member_set_text(strides->params, "access", writes ? "write" : "read");
    member_set_text(shifts->params, "access", writes ? "write" : "read");
    for (uint32_t stride = 1; stride <= LARGEST_STRIDE; stride *= 2) {
        double rate = spaced_rate(run, set, writes, stride, 0);
        if (!known(rate))
            return false;
        study_add_point(strides, stride * sizeof(uint32_t), rate);
    }
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        double rate = spaced_rate(run, set, writes, 1, offsets[i]);
        if (!known(rate))
            return false;
        study_add_point(shifts, offsets[i] * sizeof(uint32_t), rate);
    }
    return true;
}

static void measure(ProbeRun *run)
{
    size_t bytes = study_fit(run, study_uncached_bytes(run), 1);
    if (!bytes)
        return;
    WorkingSet set = {.words = data_buffer(run, bytes, MEMORY_SALT)};
    set.threads = probe_threads(run, gpu_kernel(run->gpu, "study_memory", "k_reread"),
                                study_on_cpu(run) ? 32 : 256);
    /* A word for each block of the largest launch, and one more. */
    set.sums = gpu_allocate(run->gpu, bytes / set.threads / ITEMS_A_THREAD + sizeof(uint32_t));
    /* Writing comes last, since it replaces the pattern that the reads are checked against. */
    if (measure_sizes(run, &set) && measure_spacings(run, &set, false))
        measure_spacings(run, &set, true);
}

const ProbeCode memory_probe = {.measure = measure};
