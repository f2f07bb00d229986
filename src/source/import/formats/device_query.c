/* deviceQuery and deviceQueryDrv of the CUDA samples. */
#include "source/import/formats/grid.h"

#include <string.h>

/* Each pattern ends in a unit, so that a number which was cut does not match. */
static const struct {
    const char *pattern;
    FactId fact;
    double scale;
} figures[] = {
    {"Total amount of global memory: %f MBytes", FACT_MEMORY_BYTES, MIB},
    {"Total amount of global memory: %f bytes", FACT_MEMORY_BYTES, 1},
    {"GPU Max Clock rate: %f MHz", FACT_RATED_SM_MHZ, 1},
    {"GPU Clock rate: %f MHz", FACT_RATED_SM_MHZ, 1},
    {"GPU Clock rate: %f GHz", FACT_RATED_SM_MHZ, 1000},
    {"GPU Clock Speed: %f GHz", FACT_RATED_SM_MHZ, 1000},
    {"Memory Clock rate: %f MHz", FACT_RATED_MEMORY_MHZ, 1},
    {"Memory Bus Width: %f-bit", FACT_MEMORY_BUS_BITS, 1},
    {"L2 Cache Size: %f bytes", FACT_L2_BYTES, 1},
    {"Total shared memory per multiprocessor: %f bytes", FACT_SM_SHARED_BYTES, 1},
    {"Concurrent copy and kernel execution: Yes with %f copy", FACT_COPY_ENGINES, 1},
    {"( %f) Multiprocessors", FACT_SM_COUNT, 1},
    {"Warp size: %f", FACT_WARP_SIZE, 1},
    {"Maximum number of threads per multiprocessor: %f", FACT_MAX_SM_THREADS, 1},
    {"Maximum number of threads per block: %f", FACT_MAX_BLOCK_THREADS, 1},
};

static const struct {
    const char *label;
    FactId fact;
} flags[] = {
    {"Run time limit on kernels: ", FACT_WATCHDOG},
    {"Integrated GPU sharing Host Memory: ", FACT_INTEGRATED},
    {"Device has ECC support: ", FACT_ECC_ENABLED},
};

static const char *name_in(const char *line, int *ordinal)
{
    const char *name = scan(line, "Device %d: \"", ordinal);
    return name && strchr(name, '"') ? name : NULL;
}

static bool is_banner(const char *line)
{
    return scan(line, "CUDA Device Query (");
}

static bool starts(const Cursor *cursor)
{
    const char *line = cursor_line(cursor, 0);
    int number;
    return is_banner(line) || name_in(line, &number) ||
           scan(line, "Detected %d CUDA Capable", &number) || scan(line, "Peer access from ");
}

static bool take_figure(const char *line, bool open, Facts *facts)
{
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        double figure;
        const char *rest =
            *line == *figures[i].pattern ? scan(line, figures[i].pattern, &figure) : NULL;
        if (!rest)
            continue;
        if (figure > 0 && !(open && !*rest && is_digit(rest[-1])))
            fact_set_number(facts, figures[i].fact, figure * figures[i].scale);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        const char *value = scan(line, flags[i].label);
        bool yes = scan(value, "Yes") || scan(value, "Enabled");
        if (yes || scan(value, "No") || scan(value, "Disabled")) {
            fact_set_flag(facts, flags[i].fact, yes);
            return true;
        }
    }
    return false;
}

/* The count of cores is left alone: the sample guesses it for cards that are newer than itself. */
static bool take_property(const char *line, bool open, GpuReading *gpu, ToolOutput *output)
{
    int first = 0, second, third;
    if (scan(line, "CUDA Capability Major/Minor version number: %d.%d", &first, &second)) {
        fact_set_number(gpu->facts, FACT_CC_MAJOR, first);
        fact_set_number(gpu->facts, FACT_CC_MINOR, second);
    } else if (scan(line, "Device PCI Domain ID / Bus ID / location ID: %d / %d / %d", &first,
                    &second, &third) ||
               scan(line, "Device PCI Bus ID / PCI location ID: %d / %d", &second, &third)) {
        if (!open)
            gpu_reading_set_bus(gpu, first, second, third);
    } else if (scan(line, "CUDA Driver Version / Runtime Version %d.%d /", &first, &second)) {
        fact_set(output->part->host, HOST_CUDA_VERSION, json_sprintf("%d.%d", first, second));
    } else {
        return take_figure(line, open, gpu->facts);
    }
    return true;
}

/* Peer access from NAME (GPU0) -> NAME (GPU1) : Yes */
static void take_access(const Cursor *cursor, Grid *access, ToolOutput *output)
{
    const char *next = cursor_line(cursor, 1);
    AUTO_FREE char *line =
        text_format("%s %.120s", cursor_line(cursor, 0), scan(next, "Peer access") ? "" : next);
    int from, to;
    const char *rest = scan(scan_past(line, "(GPU"), "%d)", &from);
    const char *answer = scan(scan_past(rest, "(GPU"), "%d) : ", &to);
    if (scan(answer, "Yes") || scan(answer, "No"))
        grid_add_access(access, from, to, *answer == 'Y', output);
}

/* "cudaGetDeviceCount returned 802", and on the next line "-> system not yet initialized". */
static void take_failure(const Cursor *cursor, int code, ToolOutput *output)
{
    if (output->part->incidents.count > 0 || cursor_is_open(cursor))
        return;
    const char *words = scan(cursor_line(cursor, 1), "-> ");
    report_incident(output->part, INCIDENT_DRIVER, NO_DEVICE, "cuda",
                    "CUDA could not start: error %d%s%.100s.", code, words ? ", " : "",
                    words ?: "");
}

static void read_device_query(Cursor *cursor, ToolOutput *output)
{
    AUTO_GRID Grid access = {0};
    GpuReading *gpu = NULL;
    while (!cursor_done(cursor) && !output->too_many_gpus) {
        const char *line = cursor_line(cursor, 0);
        int ordinal, code;
        const char *name = name_in(line, &ordinal);
        if (gpu && (is_banner(line) || (name && ordinal <= gpu->number)))
            break;
        if (name) {
            gpu = output_cuda_gpu(output, ordinal);
            text_assign(&gpu->name, word_between(name, strchr(name, '"')).text);
            fact_set_text(gpu->facts, FACT_VENDOR, "nvidia");
        } else if (scan(line, "cudaGetDeviceCount returned %d$", &code)) {
            take_failure(cursor, code, output);
        } else if (scan(line, "Peer access from ")) {
            take_access(cursor, &access, output);
        } else if (!scan(line, "Detected %d CUDA", &output->gpus_attached) &&
                   !(gpu && take_property(line, cursor_is_open(cursor), gpu, output))) {
            if (!cursor_skip(cursor))
                break;
            continue;
        }
        cursor->at++;
    }
    output->cut_short |= gpu && !gpu->bus_id;
    grid_measure(&access, FIGURE_PEER_ACCESS, output);
}

const Format device_query_format = {
    .name = "deviceQuery",
    .initials = "CDP",
    .starts = starts,
    .read = read_device_query,
};
