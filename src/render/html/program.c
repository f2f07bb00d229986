/* Where a watched program's time went. */
#include "model/sections/program.h"
#include "render/html/sections.h"
#include "render/html/table.h"

typedef struct {
    const char *key, *label;
    int pattern; /* a class of the style sheet */
} Portion;

static const Portion whole_run[] = {
    {USE_STARTUP_SECONDS, "start-up", 2},
    {USE_STEADY_SECONDS, "steady", 0},
    {USE_AFTER_SECONDS, "after", 3},
    {0},
};

static const Portion steady_part[] = {
    {USE_KERNEL_SECONDS, "kernels", 0},
    {USE_COMMUNICATION_SECONDS, "NCCL", 2},
    {USE_COPY_SECONDS, "copies", 1},
    {USE_IDLE_SECONDS, "idle", 3},
    {0},
};

static const Column kernel_columns[] = {
    {"label", "Kernel", CELL_NAME},         {"share", "Share", CELL_BAR},
    {"mean_seconds", "Each", CELL_SECONDS}, {KERNEL_LAUNCHES, "Launches", CELL_WHOLE},
    {KERNEL_BLOCKS, "Blocks", CELL_WHOLE},  {KERNEL_THREADS, "Threads", CELL_WHOLE},
    {"occupancy", "Occupancy", CELL_SHARE}, {0},
};

static void add_split(Text *html, const char *caption, const Portion *portions, const Facts *use,
                      double total)
{
    Text bar = {0}, legend = {0};
    for (const Portion *portion = portions; portion->key; portion++) {
        double seconds = member_number(use, portion->key), share = seconds / total;
        if (!(share > 0) || !known(share))
            continue;
        html_add(&bar, "<i class=p%d style='flex:%.1f' title='%s'></i>", portion->pattern,
                 100 * fmin(share, 1), portion->label);
        html_add(&legend, "<li><i class='swatch p%d'></i>%s <b>%.0f%%</b> <small>%s</small></li>",
                 portion->pattern, portion->label, 100 * share, text_seconds(seconds).text);
    }
    if (bar.length > 0)
        html_add(html, "<figure><figcaption>%s, %s</figcaption>", caption,
                 text_seconds(total).text);
    html_wrap(html, "<div class=split aria-hidden=true>", &bar, "</div>");
    html_wrap(html, "<ul class=legend>", &legend, "</ul></figure>");
}

static void add_state(Text *html, const Device *device, const Facts *use)
{
    static const struct {
        FactId fact;
        const char *unit;
    } readings[] = {{FACT_SM_MHZ, " MHz"}, {FACT_POWER_W, " W"}, {FACT_TEMPERATURE_C, " °C"}};
    if (!(member_number(use, USE_READINGS) > 0) || !member_known(use, USE_UTILIZATION))
        return;
    html_add(html, "<p>The card, in the steady part: %.0f%% use",
             member_number(use, USE_UTILIZATION));
    for (size_t i = 0; i < COUNT_OF(readings); i++)
        if (known(fact_number(device->facts, readings[i].fact)))
            html_add(html, ", %.0f%s", fact_number(device->facts, readings[i].fact),
                     readings[i].unit);
    const char *reason;
    const json_t *share;
    json_object_foreach(fact_get(device->facts, FACT_THROTTLE), reason, share)
        if (value_to_number(share) > 0 && !text_equal(reason, THROTTLE_IDLE))
            html_add(html, "; held back by <code>%s</code> %.0f%% of the time", reason,
                     100 * value_to_number(share));
    html_add(html, ".</p>\n");
}

static void add_gpu(Text *html, const Report *report, const Facts *program, const Facts *use)
{
    const Device *device = report_device(report, member_int(use, USE_DEVICE, NO_DEVICE));
    if (!device)
        return;
    Text body = {0};
    add_split(&body, "The whole run", whole_run, use, member_number(program, PROGRAM_SECONDS));
    add_split(&body, "The steady part", steady_part, use, member_number(use, USE_STEADY_SECONDS));
    add_state(&body, device, use);
    html_insights(&body, report, TOPIC_PROGRAM, device->index);
    FOR_EACH(insight, report->diagnosis.insights)
        if (text_equal(insight->topic, TOPIC_KERNELS) &&
            indices_contain(&insight->devices, device->index))
            html_table(&body, kernel_columns, json_object_get(insight->details, "kernels"));
    AUTO_FREE char *title = device_title(device);
    html_part(html, title, &body);
}

static void add_outcome(Text *html, const Facts *program)
{
    const char *key = member_known(program, "command_line") ? "command_line" : "process_name";
    AUTO_FREE char *command = value_in_words(json_object_get(program, key));
    const Facts *gap = json_object_get(program, PROGRAM_TRACE_GAP);
    html_add(html, "<dl><dt>Program</dt><dd><code>%s</code></dd>\n<dt>Ran for</dt><dd>%s", command,
             text_seconds(member_number(program, PROGRAM_SECONDS)).text);
    if (member_is_true(program, PROGRAM_RUNNING))
        html_add(html, ", and runs on");
    else if (member_int(program, PROGRAM_SIGNAL, 0))
        html_add(html, ", until signal %d ended it", member_int(program, PROGRAM_SIGNAL, 0));
    else if (member_int(program, PROGRAM_EXIT_STATUS, 0))
        html_add(html, ", and failed with status %d", member_int(program, PROGRAM_EXIT_STATUS, 0));
    html_add(html, "</dd>\n");
    if (member_number(program, PROGRAM_LOST_RECORDS) > 0)
        html_add(html, "<dt>Not counted in full</dt><dd>%.0f kernels and copies</dd>\n",
                 member_number(program, PROGRAM_LOST_RECORDS));
    if (member_text(gap, "message"))
        html_add(html, "<dt>Missing from the trace</dt><dd>%s %s</dd>\n",
                 member_text(gap, "message"), member_text(gap, "advice"));
    html_add(html, "</dl>\n");
}

void html_program(Text *html, const Report *report)
{
    const Facts *program = json_object_get(report->sections, SECTION_PROGRAM);
    if (!json_is_object(program))
        return;
    add_outcome(html, program);
    const json_t *gpus = json_object_get(program, PROGRAM_GPUS);
    for (size_t i = 0; i < json_array_size(gpus) && i < report->devices.count; i++)
        add_gpu(html, report, program, json_array_get(gpus, i));
}
