/* What nvidia-smi prints when it cannot reach the driver or a card. */
#include "source/import/format.h"
#include "source/import/formats/smi_values.h"

#include <string.h>

/* Enough for each card of a large server; a log repeats the same few lines. */
#define MOST_FAILURES 64

static const struct {
    const char *start;
    IncidentKind kind;
    const char *advice;
} failures[] = {
    {"Unable to determine the device handle for", INCIDENT_LOST,
     "Look for an Xid in the kernel log, then power-cycle the machine; if it recurs, reseat the "
     "card and check its power."},
    {"Failed to initialize NVML: Driver/library version mismatch", INCIDENT_DRIVER,
     "The driver was updated while its old kernel module was loaded: reboot."},
    {"Failed to initialize NVML: Unknown Error", INCIDENT_DRIVER,
     "In a container, access to the GPUs was lost: restart the container."},
    {"NVIDIA-SMI has failed because it couldn", INCIDENT_DRIVER,
     "Load the nvidia kernel module, or install one that fits the running kernel."},
};

static int failure_at(const char *line)
{
    for (size_t i = 0; i < COUNT_OF(failures); i++)
        if (*line == *failures[i].start && text_starts_with(line, failures[i].start))
            return (int)i;
    return -1;
}

static bool starts(const Cursor *cursor)
{
    return failure_at(cursor_line(cursor, 0)) >= 0;
}

/* "GPU 0000:0B:00.0:", "GPU0000:07:00.0:" and "GPU1: 0000:41:00.0:" have all been printed. */
static int add_lost_gpu(const char *rest, ToolOutput *output)
{
    int index = NO_NUMBER, domain, bus, slot;
    bool numbered = scan(rest, " GPU%d: %x:%x:%x.", &index, &domain, &bus, &slot);
    if (!numbered && !scan(rest, " GPU %x:%x:%x.", &domain, &bus, &slot))
        return NO_DEVICE;
    numbered &= index < REPORT_MAX_DEVICES;
    GpuReading *gpu =
        numbered ? smi_new_gpu(NUMBERED_BY_SMI, index) : smi_new_gpu(NUMBERED_BY_NOBODY, NO_NUMBER);
    gpu_reading_set_bus(gpu, domain, bus, slot);
    return output_add_gpu(output, gpu);
}

static void read_failure(Cursor *cursor, ToolOutput *output)
{
    const char *line = cursor_line(cursor, 0);
    int which = failure_at(line);
    cursor->at++;
    if (which < 0 || output->part->incidents.count == MOST_FAILURES)
        return;
    IncidentKind kind = failures[which].kind;
    int position = kind == INCIDENT_LOST
                       ? add_lost_gpu(line + strlen(failures[which].start), output)
                       : NO_DEVICE;
    FOR_EACH(earlier, output->part->incidents)
        if (earlier->device == position && text_equal(earlier->advice, failures[which].advice))
            return;
    Incident *incident = report_incident(output->part, kind, position, "nvml", "%.200s", line);
    incident->advice = text_copy(failures[which].advice);
}

const Format smi_failure_format = {
    .name = "nvidia-smi errors",
    .shows_state = true,
    .initials = "UFN",
    .starts = starts,
    .read = read_failure,
};
