/* Any bytes, through every reader, the rules and the text output. */
#include "diagnose/diagnose.h"
#include "model/json.h"
#include "render/render.h"
#include "source/import/import.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error = {0};
    AUTO_REPORT Report *report = import_inputs(
        &(Input){.name = "paste", .bytes = (const char *)data, .length = size}, 1, &error);
    require(!report == failed(&error));
    if (!report)
        return 0;
    diagnose(report);
    Page page = {0};
    render_text(&page, report);
    for (const char *at = text_view(&page.text); *at; at++)
        require(*at == '\n' || ((unsigned char)*at >= ' ' && *at != 0x7f));
    text_clear(&page.text);

    /* What explain saves must open again. */
    json_auto_t *saved = report_to_json(report);
    AUTO_REPORT Report *reopened = report_from_json(saved, &error);
    require(reopened);
    return 0;
}
