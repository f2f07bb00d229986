#include "model/sections/tune.h"

#include "model/fields.h"

#include <stdlib.h>

static const FieldRow setup_fields[] = {
    FIELD(TuneSetup, file, "file"),
    FIELD(TuneSetup, total_threads, "total_threads"),
    FIELD(TuneSetup, blocks, "blocks"),
    FIELD(TuneSetup, bytes_read, "bytes_read"),
    FIELD(TuneSetup, bytes_written, "bytes_written"),
    LIST_FIELD(TuneSetup, arguments, "arguments", text_item_fields),
    {0},
};

static const FieldRow mismatch_fields[] = {
    FIELD(OutputMismatch, argument, "argument"),
    FIELD(OutputMismatch, first, "first"),
    FIELD(OutputMismatch, count, "count"),
    FIELD(OutputMismatch, largest, "largest"),
    {0},
};

static const FieldRow size_fields[] = {
    FIELD(BlockSize, threads, "threads"),
    FIELD(BlockSize, outcome, "outcome"),
    FIELD(BlockSize, message, "message"),
    FIELD(BlockSize, seconds, "seconds"),
    FIELD(BlockSize, spread, "spread"),
    FIELD(BlockSize, blocks, "blocks"),
    FIELD(BlockSize, dynamic_shared_bytes, "dynamic_shared_bytes"),
    FIELD(BlockSize, resident_blocks, "resident_blocks"),
    FIELD(BlockSize, wrote, "wrote"),
    FIELD(BlockSize, varies, "varies"),
    FIELD_OR(BlockSize, output, "output", NO_OUTPUT),
    OBJECT_FIELD(BlockSize, mismatch, "mismatch", mismatch_fields),
    {0},
};

static const FieldRow kernel_fields[] = {
    FIELD(TunedKernel, shared_bytes, "shared_bytes"),
    FIELD(TunedKernel, local_bytes, "local_bytes"),
    FIELD(TunedKernel, written_share, "written_share"),
    FIELD_OR(TunedKernel, registers, "registers", -1),
    FIELD_OR(TunedKernel, wrote, "wrote", true),
    {0},
};

TuneSetup tune_setup_of(const Report *report)
{
    const json_t *section = json_object_get(report->sections, TUNE_SECTION);
    TuneSetup setup = {.recorded = section != NULL};
    fields_read(setup_fields, section, &setup);
    return setup;
}

void tune_setup_clear(TuneSetup *setup)
{
    fields_clear(setup_fields, setup);
}

static BlockSize read_size(const Facts *record)
{
    BlockSize size = {.record = record};
    fields_read(size_fields, record, &size);
    if (!size.outcome)
        size.outcome = OUTCOME_NOT_RUN;
    if (text_equal(size.outcome, OUTCOME_TIMED) && size.seconds > 0) {
        size.differs = size.varies;
    } else {
        size.seconds = NAN;
        size.output = NO_OUTPUT;
    }
    return size;
}

static TunedKernel read_kernel(const Measurement *curve)
{
    TunedKernel kernel = {.curve = curve, .name = member_text(curve->params, "kernel")};
    fields_read(kernel_fields, curve->details, &kernel);
    const json_t *sizes = json_object_get(curve->details, "sizes");
    for (size_t i = 0; i < json_array_size(sizes) && i < TUNE_MAX_SIZES; i++) {
        BlockSize size = read_size(json_array_get(sizes, i));
        if (size.threads > 0) {
            LIST_ADD(kernel.sizes, size);
            kernel.wrote |= size.wrote;
        }
    }
    return kernel;
}

/* Kernels that give the output count before sizes do. A power of two counts twice: code that
 * assumes one can give the same wrong output at 96, 192 and 384 threads. An output that no kernel
 * gives at two sizes comes last. */
static size_t support_for(const TuneResults *results, int output)
{
    size_t kernels = 0, sizes = 0, powers_of_two = 0;
    FOR_EACH(kernel, results->kernels) {
        size_t before = sizes;
        FOR_EACH(size, kernel.sizes)
            if (size.output == output && !size.differs) {
                sizes++;
                powers_of_two += (size.threads & (size.threads - 1)) == 0;
            }
        kernels += sizes > before;
    }
    size_t any_number_of_sizes = 2 * TUNE_MAX_KERNELS * TUNE_MAX_SIZES;
    if (sizes == kernels)
        return kernels - 1;
    return kernels * any_number_of_sizes + sizes + powers_of_two;
}

static void elect_among(TuneResults *results, const TunedKernel *kernel, bool must_write)
{
    size_t most = 0;
    for (size_t i = 0; i < kernel->sizes.count; i++) {
        const BlockSize *size = &kernel->sizes.items[i];
        if (size->output == NO_OUTPUT || size->differs || (must_write && !size->wrote))
            continue;
        size_t support = support_for(results, size->output);
        if (!results->example || support > most) {
            most = support;
            results->example = size;
            results->example_kernel = kernel->name;
            results->tied = false;
        } else if (support == most && size->output != results->example->output) {
            results->tied = true;
        }
    }
}

static const BlockSize *faster(const BlockSize *leader, const BlockSize *size)
{
    return !leader || size->seconds < leader->seconds ? size : leader;
}

static void rank(const TuneResults *results, TunedKernel *kernel)
{
    for (size_t i = 0; i < kernel->sizes.count; i++) {
        BlockSize *size = &kernel->sizes.items[i];
        if (known(size->seconds))
            kernel->fastest = faster(kernel->fastest, size);
        if (size->output == NO_OUTPUT || !results->example)
            continue;
        size->differs |= results->tied || size->output != results->example->output;
        if (!size->differs)
            kernel->best = faster(kernel->best, size);
    }
}

static const Measurement *rematch_of(const Report *report, int device, const TunedKernel *kernel)
{
    const Measurement *rematch = NULL;
    FOR_EACH(curve, report->measurements)
        if (kernel->best && measurement_is_of(curve, FIGURE_TUNE_REMATCH, device) &&
            curve->points.count && text_equal(member_text(curve->params, "kernel"), kernel->name) &&
            member_int(curve->details, "threads", 0) == kernel->best->threads)
            rematch = curve;
    return rematch;
}

TuneResults tune_results_of(const Report *report, int device)
{
    AUTO_TUNE_SETUP TuneSetup setup = tune_setup_of(report);
    TuneResults results = {0};
    FOR_EACH(curve, report->measurements)
        if (measurement_is_of(curve, FIGURE_TUNE_CURVE, device) &&
            member_text(curve->params, "kernel") && member_known(curve->details, "sizes") &&
            results.kernels.count < TUNE_MAX_KERNELS)
            LIST_ADD(results.kernels, read_kernel(curve));
    for (int must_write = 1; must_write >= 0; must_write--)
        for (size_t i = 0; i < results.kernels.count && !results.example; i++)
            elect_among(&results, &results.kernels.items[i], must_write);
    for (size_t i = 0; i < results.kernels.count; i++) {
        TunedKernel *kernel = &results.kernels.items[i];
        rank(&results, kernel);
        kernel->buffer_bytes = setup.bytes_read + setup.bytes_written;
        kernel->rematch = rematch_of(report, device, kernel);
    }
    return results;
}

void tune_results_clear(TuneResults *results)
{
    FOR_EACH(kernel, results->kernels)
        free(kernel.sizes.items);
    free(results->kernels.items);
}
