/* The card's state under a sustained load, or while a program ran. */
#include "model/sections/program.h"
#include "render/html/curves.h"
#include "render/html/sections.h"

static const struct {
    FigureId id;
    const char *caption;
} readings[] = {
    {FIGURE_SUSTAINED_THROUGHPUT, "Arithmetic rate"},
    {FIGURE_SUSTAINED_CLOCK, "SM clock"},
    {FIGURE_SUSTAINED_POWER, "Power"},
    {FIGURE_SUSTAINED_TEMPERATURE, "Temperature"},
    {FIGURE_RUN_UTILIZATION, "Use of the GPU, by anyone"},
    {FIGURE_RUN_CLOCK, "SM clock"},
    {FIGURE_RUN_POWER, "Power"},
    {FIGURE_RUN_TEMPERATURE, "Temperature"},
};

void html_over_time(Text *html, const Report *report)
{
    FOR_EACH(insight, report->diagnosis.insights) {
        if (!text_equal(insight->topic, "sustained"))
            continue;
        AUTO_FREE char *gpus = indices_describe(&insight->devices);
        AUTO_FREE char *sentences = strings_join(&insight->sentences, " ");
        html_add(html, "<p><b>%s:</b> %s</p>\n", gpus, sentences);
    }
    Text charts = {0};
    for (size_t i = 0; i < COUNT_OF(readings); i++)
        html_curves(
            &charts, report,
            &(CurveKind){.id = readings[i].id, .caption = readings[i].caption, .x_name = "time, s"},
            NO_DEVICE, NULL);
    html_wrap(html, "<div class=charts>", &charts, "</div>");
}
