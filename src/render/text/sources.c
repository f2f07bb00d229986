#include "model/sections/sources.h"
#include "render/render.h"

static bool is_source(const Insight *insight)
{
    return text_equal(insight->topic, SECTION_SOURCES);
}

static bool has_several_files(const Report *report)
{
    const char *first = NULL;
    FOR_EACH(insight, report->diagnosis.insights) {
        const char *file = is_source(insight) ? member_text(insight->details, "file") : NULL;
        if (first && file && !text_equal(first, file))
            return true;
        first = first ? first : file;
    }
    return false;
}

void text_sources(Page *page, const Report *report)
{
    bool name_files = has_several_files(report), first = true;
    FOR_EACH(insight, report->diagnosis.insights) {
        if (!is_source(insight))
            continue;
        if (first)
            page_gap(page);
        AUTO_TEXT Text line = {0};
        AUTO_FREE char *gpus = indices_describe(&insight->devices);
        AUTO_FREE char *sentences = strings_join(&insight->sentences, " ");
        const char *file = member_text(insight->details, "file");
        double outputs = member_number(insight->details, "outputs");
        text_add(&line, "%s", member_text(insight->details, "format"));
        if (outputs > 1)
            text_add(&line, " (%.0f outputs)", outputs);
        if (name_files && file)
            text_add(&line, " in %s", file);
        if (*gpus)
            text_add(&line, ", on %s", gpus);
        page_paragraph(page, first ? "Read: " : "      ", "%s. %s", text_view(&line), sentences);
        first = false;
    }
}
