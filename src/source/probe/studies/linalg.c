/* Dense and sparse products through the vendor's libraries, with the L2 cache cold and warm. */
#include "source/probe/studies/multiply.h"

#define USUAL_ROWS 4096
#define FILLING_ROWS 16384
#define FEWEST_ROWS 1024
#define COLUMNS 1024
#define CHECKED_CELLS 24
#define WARM_BATCH_SECONDS 1e-3
#define SECONDS_A_FIGURE 0.015

/* Reading a buffer much larger than L2 leaves it full of clean lines that are of no use. */
typedef struct {
    Launch launch;
    Buffer words, sums;
    uint32_t pieces;
} Flush;

typedef struct {
    const Flush *flush;
    const Multiplication *multiplication;
    int batch;
} Timing;

static void prepare_flush(ProbeRun *run, Flush *flush, size_t bytes)
{
    Kernel kernel = gpu_kernel(run->gpu, "study_memory", "k_reread");
    unsigned threads = probe_threads(run, kernel, 256);
    flush->pieces = (uint32_t)(bytes / threads / 128); /* the kernel reads 128 bytes a thread */
    flush->words = data_buffer(run, bytes, 0);
    flush->sums = gpu_allocate(run->gpu, (flush->pieces + 1) * sizeof(uint32_t));
    flush->launch = (Launch){kernel, flush->pieces, threads,
                             .arguments = {ARGUMENT(flush->words.handle),
                                           ARGUMENT(flush->sums.handle), ARGUMENT(flush->pieces)}};
}

static double time_cold(Gpu *gpu, void *context)
{
    const Timing *timing = context;
    gpu_launch(gpu, &timing->flush->launch);
    gpu_timer_start(gpu, LANE_MAIN);
    multiplication_queue(gpu, timing->multiplication);
    gpu_timer_stop(gpu, LANE_MAIN);
    return gpu_timer_seconds(gpu, LANE_MAIN);
}

static void queue_product(Gpu *gpu, void *context)
{
    const Timing *timing = context;
    multiplication_queue(gpu, timing->multiplication);
}

static double time_warm(Gpu *gpu, void *context)
{
    const Timing *timing = context;
    return probe_time_after_lead(gpu, queue_product, context, timing->batch);
}

/* The two far corners, and cells scattered between them. */
static bool result_is_right(Gpu *gpu, const Product *product, Buffer result)
{
    size_t cells = product->rows * product->columns;
    for (size_t i = 0; i < CHECKED_CELLS; i++) {
        size_t cell = i == 0 ? 0 : i == 1 ? cells - 1 : (size_t)data_word(i, 0) * 2 / 3 % cells;
        float value = 0;
        gpu_read(gpu, &value, result, cell * sizeof value, sizeof value);
        if (!product_cell_is(product, cell / product->columns, cell % product->columns, value))
            return false;
    }
    return true;
}

static void record(ProbeRun *run, const Multiplication *multiplication, const char *cache,
                   Estimate time)
{
    static const FigureId ids[2][2] = {{FIGURE_LINALG_GEMV, FIGURE_LINALG_GEMM},
                                       {FIGURE_LINALG_SPMV, FIGURE_LINALG_SPMM}};
    const Product *product = &multiplication->product;
    Measurement *figure =
        probe_record(run, ids[product->sparse][product->columns > 1], estimate_scaled(time, 1e6));
    member_set_number(figure->params, "rows", product->rows);
    member_set_text(figure->params, "cache", cache);
    member_set_number(figure->details, "columns", product->columns);
    member_set_number(figure->details, "row_entries", product_row_entries(product));
    member_set_number(figure->details, "flops", product_flops(product));
    member_set_number(figure->details, "bytes", product_bytes(product));
    member_set_number(figure->details, "library_version",
                      multiplication_library_version(multiplication));
    probe_checkpoint(run);
}

static void measure_product(ProbeRun *run, const Multiplication *multiplication, const Flush *flush)
{
    Buffer result = multiplication->operands->result;
    data_fill(run, result, SALT_RESULT);
    /* The first call loads the library's kernels. */
    multiplication_queue(run->gpu, multiplication);
    gpu_wait(run->gpu);

    Timing timing = {flush, multiplication, 1};
    Estimate cold = probe_sample(run, time_cold, &timing, SECONDS_A_FIGURE), warm = {.value = NAN};
    if (multiplication->product.rows <= USUAL_ROWS && cold.value > 0) {
        timing.batch = (int)fmin(ceil(WARM_BATCH_SECONDS / cold.value), 64);
        warm = probe_sample(run, time_warm, &timing, SECONDS_A_FIGURE);
    }
    if (!study_verify(run, result_is_right(run->gpu, &multiplication->product, result),
                      multiplication->product.sparse ? "cuSPARSE" : "cuBLAS"))
        return;
    record(run, multiplication, "cold", cold);
    if (known(warm.value))
        record(run, multiplication, "warm", warm);
}

/* The two roofs that a product is held against when the card's own are not known. */
static void measure_floors(ProbeRun *run, const Flush *flush)
{
    Estimate read = probe_time_launch(run, &flush->launch, SECONDS_A_FIGURE);
    probe_record(run, FIGURE_LINALG_READ, estimate_rate(read, flush->words.bytes / 1e9));
    Launch smallest = flush->launch;
    smallest.blocks = 1;
    Estimate launch = probe_sample(run, study_time_by_events, &smallest, SECONDS_A_FIGURE);
    probe_record(run, FIGURE_LINALG_LAUNCH, estimate_scaled(launch, 1e6));
    probe_checkpoint(run);
}

static void measure_size(ProbeRun *run, const Libraries *libraries, size_t rows, size_t flush_bytes)
{
    Flush flush;
    prepare_flush(run, &flush, flush_bytes);
    if (rows <= USUAL_ROWS)
        measure_floors(run, &flush);
    Operands operands = operands_make(run, rows, COLUMNS);
    const Product products[] = {
        {rows, 1, false}, {rows, COLUMNS, false}, {rows, 1, true}, {rows, COLUMNS, true}};
    for (size_t i = 0; i < COUNT_OF(products); i++) {
        if (products[i].sparse ? !libraries->sparse.handle : !libraries->blas.handle)
            continue;
        Multiplication multiplication =
            multiplication_prepare(run->gpu, libraries, &operands, products[i]);
        measure_product(run, &multiplication, &flush);
        multiplication_end(run->gpu, &multiplication);
    }
    gpu_release_all(run->gpu);
}

/* The other operands and the flush buffer together are no larger than two dense matrices. */
static size_t fitting_rows(ProbeRun *run, size_t wanted)
{
    size_t room = probe_fit(run, wanted * wanted * sizeof(float), 3), rows = wanted;
    while (rows >= FEWEST_ROWS && rows * rows * sizeof(float) > room)
        rows -= FEWEST_ROWS;
    if (rows == 0 && wanted == USUAL_ROWS)
        probe_incident(run, INCIDENT_UNAVAILABLE, run->name, "Too little memory is free.");
    if (rows > 0 && rows < wanted)
        probe_incident(run, INCIDENT_REDUCED, run->name,
                       "The matrix of %zu rows was shrunk to %zu to fit the memory that is free.",
                       wanted, rows);
    return rows;
}

static void measure(ProbeRun *run)
{
    if (!gpu_can(run->gpu, CAN_LINALG)) {
        probe_incident(run, INCIDENT_UNAVAILABLE, run->name,
                       "cuBLAS and cuSPARSE need an NVIDIA GPU and the CUDA back end.");
        return;
    }
    Libraries libraries = libraries_start(run);
    if (libraries.blas.handle || libraries.sparse.handle) {
        size_t flush_bytes = probe_fit(run, 512 * MIB, 3);
        size_t usual = fitting_rows(run, USUAL_ROWS), filling = fitting_rows(run, FILLING_ROWS);
        if (usual)
            measure_size(run, &libraries, usual, flush_bytes);
        if (filling > USUAL_ROWS)
            measure_size(run, &libraries, filling, flush_bytes);
    }
    libraries_end(run->gpu, &libraries);
}

const ProbeCode linalg_probe = {.measure = measure};
