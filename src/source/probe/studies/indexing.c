/* The same array addressed in one to four dimensions, with three kinds of index arithmetic. */
#include "source/probe/studies/common.h"

#define ELEMENTS_A_THREAD 4 /* as in the kernel */
#define THREADS 256
#define EXTENT 24 /* of every dimension but the last */
#define MOST_DIMENSIONS 4
#define CHECKED_ELEMENTS 1024
#define INDEXING_SALT 4
#define INDEXING_POINT_SECONDS 0.008

/* The kernel's arguments. The last stride is the last dimension's, however many there are. */
typedef struct {
    Buffer from, to;
    size_t count;
    uint32_t dimensions;
    uint64_t extents[MOST_DIMENSIONS], strides[MOST_DIMENSIONS];
    uint32_t magic[MOST_DIMENSIONS], shifts[MOST_DIMENSIONS];
} Array;

typedef struct {
    const char *name;
    double (*apply)(double);
} Function;

static double same(double x)
{
    return x;
}

static double cube(double x)
{
    return x * x * x;
}

/* Division by an invariant as Granlund and Montgomery give it; exact below 2^31. */
static void set_extents(Array *array)
{
    uint32_t shift = (uint32_t)ceil(log2(EXTENT));
    for (size_t axis = 0; axis < MOST_DIMENSIONS; axis++) {
        array->extents[axis] = EXTENT;
        array->shifts[axis] = shift;
        array->magic[axis] = (uint32_t)((((1ULL << shift) - EXTENT) << 32) / EXTENT + 1);
    }
}

/* Each dimension's stride is `ratio` times the one before; EXTENT makes the array contiguous. */
static void set_strides(Array *array, uint64_t ratio)
{
    uint64_t stride = 1;
    for (size_t axis = 0; axis + 1 < array->dimensions; axis++, stride *= ratio)
        array->strides[axis] = stride;
    array->strides[MOST_DIMENSIONS - 1] = stride;
}

static size_t source_of(const Array *array, size_t index)
{
    size_t offset = 0;
    for (size_t axis = 0; axis + 1 < array->dimensions; axis++, index /= EXTENT)
        offset += index % EXTENT * array->strides[axis];
    return offset + index * array->strides[MOST_DIMENSIONS - 1];
}

static bool end_is_right(Gpu *gpu, const Array *array, const Function *function)
{
    float values[CHECKED_ELEMENTS] = {0};
    size_t first = array->count - CHECKED_ELEMENTS;
    gpu_read(gpu, values, array->to, first * sizeof(float), sizeof values);
    for (size_t i = 0; i < CHECKED_ELEMENTS; i++) {
        double expected = function->apply(data_float(source_of(array, first + i), INDEXING_SALT));
        if (!(fabs(values[i] - expected) < 2e-6))
            return false;
    }
    return true;
}

/* GB/s read plus written; NAN after trouble or a wrong result. */
static Estimate map_rate(ProbeRun *run, Array *array, const Function *function, const char *suffix)
{
    AUTO_FREE char *name = text_format("k_%s_%s", function->name, suffix);
    Kernel kernel = gpu_kernel(run->gpu, "study_indexing", name);
    unsigned threads = probe_threads(run, kernel, THREADS);
    Launch launch = {kernel, array->count / ELEMENTS_A_THREAD / threads, threads,
                     .arguments = {ARGUMENT(array->from.handle), ARGUMENT(array->to.handle),
                                   ARGUMENT(array->dimensions), ARGUMENT(array->extents),
                                   ARGUMENT(array->strides), ARGUMENT(array->magic),
                                   ARGUMENT(array->shifts)}};
    /* In a contiguous array a wrong quotient and its remainder cancel, so overlap the rows first.
     */
    set_strides(array, EXTENT - 1);
    gpu_launch(run->gpu, &launch);
    bool right = end_is_right(run->gpu, array, function);
    set_strides(array, EXTENT);
    Estimate time = probe_time_launch(run, &launch, INDEXING_POINT_SECONDS);
    if (!study_verify(run, right && end_is_right(run->gpu, array, function), "An indexed kernel"))
        return (Estimate){.value = NAN};
    return estimate_rate(time, 2.0 * array->count * sizeof(float) / 1e9);
}

static bool measure_function(ProbeRun *run, Array *array, const Function *function)
{
    static const struct {
        const char *name, *kernel_suffix;
    } addressings[] = {{"64-bit", "wide"}, {"32-bit", "narrow"}, {"division-free", "magic"}};
    for (size_t i = 0; i < COUNT_OF(addressings); i++) {
        Measurement *curve = probe_record_curve(run, FIGURE_INDEXING_CURVE);
        member_set_text(curve->params, "function", function->name);
        member_set_text(curve->params, "addressing", addressings[i].name);
        member_set_number(curve->details, "elements", array->count);
        for (array->dimensions = 1; array->dimensions <= MOST_DIMENSIONS; array->dimensions++) {
            double rate = map_rate(run, array, function, addressings[i].kernel_suffix).value;
            if (!known(rate))
                return false;
            study_add_point(curve, array->dimensions, rate);
        }
    }
    return true;
}

static void measure(ProbeRun *run)
{
    size_t bytes = study_fit(run, study_on_cpu(run) ? 4 * MIB : 512 * MIB, 2);
    if (!bytes)
        return;
    /* Whole blocks, and whole slices in every shape. */
    size_t grain = (size_t)EXTENT * EXTENT * EXTENT * 2;
    _Static_assert(EXTENT * EXTENT * EXTENT * 2 % (ELEMENTS_A_THREAD * THREADS) == 0,
                   "whole blocks");
    Array array = {.from = data_buffer(run, bytes, INDEXING_SALT),
                   .to = gpu_allocate(run->gpu, bytes),
                   .count = bytes / sizeof(float) / grain * grain,
                   .dimensions = 1};
    set_extents(&array);
    Estimate plain = map_rate(run, &array, &(Function){"copy", same}, "narrow");
    if (!known(plain.value))
        return;
    member_set_number(probe_record(run, FIGURE_INDEXING_COPY, plain)->details, "buffer_bytes",
                      bytes);
    if (measure_function(run, &array, &(Function){"cube", cube}))
        measure_function(run, &array, &(Function){"sin", sin});
}

const ProbeCode indexing_probe = {.measure = measure};
