/* Where a watched program's time went. */
#include "model/sections/program.h"
#include "render/render.h"

#include <string.h>

#define BAR_WIDTH 20

static void add_outcome(Page *page, const Facts *program)
{
    const char *name = member_text(program, "process_name");
    int signal = member_int(program, PROGRAM_SIGNAL, 0);
    int status = member_int(program, PROGRAM_EXIT_STATUS, 0);
    ShortText seconds = text_seconds(member_number(program, PROGRAM_SECONDS));
    AUTO_TEXT Text line = {0};
    text_add(&line, "%s ", name ? name : "The program");
    if (member_is_true(program, PROGRAM_RUNNING))
        text_add(&line, "was watched for %s, and runs on.", seconds.text);
    else if (signal)
        text_add(&line, "was ended by a signal (%s) after %s; its last moments may be missing.",
                 strsignal(signal), seconds.text);
    else if (status)
        text_add(&line, "failed with status %d after %s.", status, seconds.text);
    else
        text_add(&line, "ran for %s.", seconds.text);
    if (member_number(program, PROGRAM_CUDA_PROCESSES) > 1)
        text_add(&line, " %.0f processes used CUDA.",
                 member_number(program, PROGRAM_CUDA_PROCESSES));
    if (member_number(program, PROGRAM_LOST_RECORDS) > 0)
        text_add(&line, " %.0f of its kernels and copies were not counted in full.",
                 member_number(program, PROGRAM_LOST_RECORDS));
    page_paragraph(page, "", "%s", text_view(&line));
}

static void add_trace_gap(Page *page, const Facts *program)
{
    const Facts *gap = json_object_get(program, PROGRAM_TRACE_GAP);
    const char *message = member_text(gap, "message"), *advice = member_text(gap, "advice");
    if (message)
        page_paragraph(page, "", "%s: %s %s",
                       member_number(program, PROGRAM_RECORDS) > 0
                           ? "The trace is partial"
                           : "Kernels and copies are missing, so this is from NVML alone",
                       message, advice ? advice : "");
}

static void add_share(Page *page, const Facts *use, const char *label, const char *name)
{
    double seconds = member_number(use, name),
           share = seconds / member_number(use, USE_STEADY_SECONDS);
    if (!known(share))
        return;
    page_add(page, "  %-8s %9s  ", label, text_seconds(seconds).text);
    page_bar(page, share, BAR_WIDTH);
    page_add(page, " %3.0f%%\n", 100 * share);
}

static void add_reading(Strings *parts, const char *lead, double value, const char *unit)
{
    if (known(value))
        LIST_ADD(*parts, text_format("%s%.0f%s", lead, value, unit));
}

static void add_throttling(Strings *parts, const Facts *throttle)
{
    static const struct {
        const char *reason, *lead;
    } reasons[] = {
        {THROTTLE_POWER_CAP, "power cap "},
        {THROTTLE_SW_THERMAL, "thermal slowdown "},
        {THROTTLE_HW_THERMAL, "hardware thermal slowdown "},
        {THROTTLE_HW_SLOWDOWN, "hardware slowdown "},
        {THROTTLE_POWER_BRAKE, "power brake "},
        {THROTTLE_APPLICATION_CLOCKS, "clock setting "},
    };
    size_t before = parts->count;
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (member_number(throttle, reasons[i].reason) > 0)
            add_reading(parts, reasons[i].lead, 100 * member_number(throttle, reasons[i].reason),
                        "%");
    if (throttle && parts->count == before)
        strings_add(parts, "not throttled");
}

static void add_state(Page *page, const Device *device, const Facts *use)
{
    if (!(member_number(use, USE_READINGS) > 0))
        return;
    const Facts *facts = device->facts;
    AUTO_STRINGS Strings parts = {0};
    add_reading(&parts, "", member_number(use, USE_UTILIZATION), "% use");
    add_reading(&parts, "", fact_number(facts, FACT_SM_MHZ), " MHz");
    add_reading(&parts, "", fact_number(facts, FACT_POWER_W), " W");
    add_reading(&parts, "", fact_number(facts, FACT_TEMPERATURE_C), " C");
    add_throttling(&parts, fact_get(facts, FACT_THROTTLE));
    size_t others = json_array_size(fact_get(facts, FACT_PROCESSES));
    if (others > 0)
        add_reading(&parts, "", others, others == 1 ? " other process" : " other processes");
    else if (fact_known(facts, FACT_PROCESSES))
        strings_add(&parts, "no other process");
    AUTO_FREE char *line = strings_join(&parts, ", ");
    page_paragraph(page, "  card     ", "%s", line);
}

static void add_kernel(Page *page, const Facts *row)
{
    const char *label = member_text(row, "label");
    AUTO_FREE char *shape = text_format("%.0fx%.0f", member_number(row, KERNEL_BLOCKS),
                                        member_number(row, KERNEL_THREADS));
    double occupancy = member_number(row, "occupancy");
    AUTO_FREE char *filled = known(occupancy) ? text_format("%.0f%%", 100 * occupancy) : NULL;
    page_add(page, "  %-*s %4.0f%% %8s %14s %9s\n", KERNEL_LABEL_WIDTH, label ? label : "",
             100 * member_number(row, "share"),
             text_seconds(member_number(row, "mean_seconds")).text, shape, filled ? filled : "-");
}

static void add_kernels(Page *page, const Report *report, int device)
{
    FOR_EACH(insight, report->diagnosis.insights) {
        if (!text_equal(insight->topic, TOPIC_KERNELS) ||
            !indices_contain(&insight->devices, device))
            continue;
        AUTO_FREE char *heading =
            text_format("  %-*s %5s %8s %14s %9s", KERNEL_LABEL_WIDTH, "top kernels", "share",
                        "each", "blocks x size", "occupancy");
        page_add_styled(page, STYLE_DIM, heading);
        page_add(page, "\n");
        const json_t *rows = json_object_get(insight->details, "kernels");
        for (size_t i = 0; i < json_array_size(rows); i++)
            add_kernel(page, json_array_get(rows, i));
    }
}

static void add_gpu(Page *page, const Report *report, const Device *device, const Facts *use)
{
    page_paragraph(page, "", "GPU %d (%s): start-up %s, steady %s, after %s", device->index,
                   device->name ? device->name : "unnamed",
                   text_seconds(member_number(use, USE_STARTUP_SECONDS)).text,
                   text_seconds(member_number(use, USE_STEADY_SECONDS)).text,
                   text_seconds(member_number(use, USE_AFTER_SECONDS)).text);
    add_share(page, use, "kernels", USE_KERNEL_SECONDS);
    if (member_number(use, USE_COMMUNICATION_SECONDS) > 0)
        add_share(page, use, "NCCL", USE_COMMUNICATION_SECONDS);
    add_share(page, use, "copies", USE_COPY_SECONDS);
    add_share(page, use, "idle", USE_IDLE_SECONDS);
    add_state(page, device, use);
    add_kernels(page, report, device->index);
    text_insights(page, report, TOPIC_PROGRAM, device->index);
}

/* One line for each further GPU keeps a server's report on one screen. */
static void add_gpu_line(Page *page, const Report *report, const Device *device, const Facts *use)
{
    double steady = member_number(use, USE_STEADY_SECONDS);
    AUTO_STRINGS Strings parts = {0};
    LIST_ADD(parts, text_format("steady %s", text_seconds(steady).text));
    add_reading(&parts, "kernels ", 100 * member_number(use, USE_KERNEL_SECONDS) / steady, "%");
    if (member_number(use, USE_COMMUNICATION_SECONDS) > 0)
        add_reading(&parts, "NCCL ", 100 * member_number(use, USE_COMMUNICATION_SECONDS) / steady,
                    "%");
    add_reading(&parts, "copies ", 100 * member_number(use, USE_COPY_SECONDS) / steady, "%");
    add_reading(&parts, "idle ", 100 * member_number(use, USE_IDLE_SECONDS) / steady, "%");
    if (!member_known(use, USE_KERNEL_SECONDS))
        add_reading(&parts, "", member_number(use, USE_UTILIZATION), "% use");
    if (member_number(use, USE_READINGS) > 0)
        add_reading(&parts, "", fact_number(device->facts, FACT_SM_MHZ), " MHz");
    AUTO_FREE char *lead = text_format("GPU %d: ", device->index);
    AUTO_FREE char *line = strings_join(&parts, ", ");
    page_paragraph(page, lead, "%s", line);
    text_insights(page, report, TOPIC_PROGRAM, device->index);
}

void text_program(Page *page, const Report *report)
{
    const Facts *program = json_object_get(report->sections, SECTION_PROGRAM);
    if (!json_is_object(program))
        return;
    page_gap(page);
    add_outcome(page, program);
    add_trace_gap(page, program);
    const json_t *gpus = json_object_get(program, PROGRAM_GPUS);
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        const Facts *use = json_array_get(gpus, i);
        const Device *device = report_device(report, member_int(use, USE_DEVICE, NO_DEVICE));
        if (device)
            (i == 0 ? add_gpu : add_gpu_line)(page, report, device, use);
    }
}
