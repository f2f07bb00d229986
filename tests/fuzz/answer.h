/* What must hold of whatever `explain` has read. */
#pragma once

#include "diagnose/diagnose.h"
#include "model/json.h"
#include "render/render.h"

#include <stdlib.h>

static inline void require(bool holds)
{
    if (!holds)
        abort();
}

static inline void check_answer(Report *report, const Error *error)
{
    require(!report == failed(error));
    if (!report)
        return;
    diagnose(report);
    Page page = {0};
    render_text(&page, report);
    for (const char *at = text_view(&page.text); *at; at++)
        require(*at == '\n' || ((unsigned char)*at >= ' ' && *at != 0x7f));
    text_clear(&page.text);

    /* What explain saves must open again. */
    json_auto_t *saved = report_to_json(report);
    AUTO_REPORT Report *reopened = report_from_json(saved, &(Error){0});
    require(reopened);
}
