/* Any bytes, through the report loader, the rules, --anonymize and every renderer. */
#include "diagnose/diagnose.h"
#include "model/anonymize.h"
#include "model/json.h"
#include "render/render.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void show(Report *report)
{
    static char *(*const renderers[])(const Report *) = {render_brief, render_html,
                                                         render_prometheus, report_to_text};
    diagnose(report);
    for (size_t i = 0; i < COUNT_OF(renderers); i++)
        free(renderers[i](report));
    Page page = {.unicode = true};
    render_text(&page, report);
    for (const char *at = text_view(&page.text); *at; at++)
        if (*at != '\n' && ((unsigned char)*at < ' ' || *at == 0x7f))
            abort();
    text_clear(&page.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error = {0};
    AUTO_REPORT Report *report = report_from_text((const char *)data, size, &error);
    if (!report)
        return 0;
    show(report);
    AUTO_REPORT Report *anonymous = report_anonymized(report);
    if (anonymous)
        diagnose(anonymous);
    return 0;
}
