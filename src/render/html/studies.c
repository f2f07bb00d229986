/* What bench's probes show of a card: each study's sentences, curves and tables. */
#include "render/view/studies.h"

#include "render/html/draw.h"
#include "render/html/sections.h"

static void add_study(Text *html, const DeviceView *device, const Insight *insight)
{
    AUTO_CHARTS Charts charts = study_charts(device, insight);
    AUTO_TABLE Table sizes = study_block_sizes(insight), products = study_products(insight);
    AUTO_FREE char *title = as_title(insight->topic);
    html_add(html, "<h3>%s <small>%s</small></h3>\n", title,
             probe_catalog[study_of(insight)].summary);
    html_paragraphs(html, &insight->sentences);
    html_charts(html, &charts);
    html_folded_table(html, "Every size", &sizes);
    html_table(html, &products);
}

void html_studies(Text *html, const Report *report)
{
    AUTO_DEVICE_VIEWS DeviceViews devices = device_views(report);
    FOR_EACH(each, devices) {
        Text body = {0};
        FOR_EACH(insight, each.insights)
            if (study_of(insight))
                add_study(&body, &each, insight);
        AUTO_FREE char *title = device_title(each.device);
        bool folded = html->length > 0;
        if (body.length > 0)
            html_add(html, folded ? "<details><summary>%s</summary>\n" : "<p><b>%s</b></p>\n",
                     title);
        html_wrap(html, "", &body, folded ? "</details>" : "");
    }
    FOR_EACH(insight, report->diagnosis.insights)
        if (text_equal(insight->topic, "omitted")) {
            html_add(html, "<h3>%s</h3>", member_text(insight->details, "probe"));
            html_paragraphs(html, &insight->sentences);
        }
}
