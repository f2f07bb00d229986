/* A comparison on one screen, whatever its size. */
#include "render/text/fleet.h"

#include "base/hostlist.h"
#include "model/sections/comparison.h"

#include <stdlib.h>
#include <string.h>

/* Findings are shown in full until the page is this long, and then in a line each. */
#define FULL_UNTIL_LINE 22
#define MOST_IN_A_LINE 5
#define MOST_EVIDENCE 5
#define HOSTS_WIDTH 48

/* As they would be at full width, so that a narrow page says about as much. */
static size_t lines_of(const Page *page)
{
    size_t lines = 0;
    for (const char *next = text_view(&page->text); (next = strchr(next, '\n')); next++)
        lines++;
    return lines * (size_t)page_width(page) / PAGE_WIDTH;
}

static void add_sentences(Page *page, const Diagnosis *diagnosis, const char *topic)
{
    FOR_EACH(insight, diagnosis->insights) {
        if (!text_equal(insight->topic, topic) || insight->sentences.count == 0)
            continue;
        page_gap(page);
        page_sentences(page, "", &insight->sentences);
    }
}

static void add_heading(Page *page, const Finding *finding)
{
    AUTO_FREE char *hosts = hostlist_abridge(
        &finding->hosts, (size_t)fmin(HOSTS_WIDTH, page_width(page) - SEVERITY_WIDTH));
    AUTO_FREE char *gpus = indices_describe(&finding->devices);
    bool names_gpus = *gpus && finding->hosts.count == 1;
    AUTO_FREE char *title = text_format("%s  %s%s%s", finding_cause_id(finding), hosts,
                                        names_gpus ? ", " : "", names_gpus ? gpus : "");
    text_severity(page, finding->severity, title);
}

static void add_in_full(Page *page, const Finding *finding, const char *answer)
{
    page_gap(page);
    add_heading(page, finding);
    if (!finding->summary_in_evidence && !text_contains(answer, finding->summary))
        page_paragraph(page, "  what   ", "%s.", finding->summary);
    for (size_t i = 0; i < finding->evidence.count && i < MOST_EVIDENCE; i++)
        page_paragraph(page, i ? "         " : "  why    ", "%s", finding->evidence.items[i]);
    if (finding->fix && *finding->fix)
        page_paragraph(page, "  fix    ", "%s", finding->fix);
}

static void add_findings(Page *page, const Diagnosis *diagnosis)
{
    LIST(const Finding *) rest = {0};
    size_t in_full = 0;
    for (int echoes = 0; echoes < 2; echoes++)
        FOR_EACH(finding, diagnosis->findings) {
            bool is_echo = finding->severity == SEVERITY_NOTE || finding->repeats_another;
            if (finding->hosts.count == 0 || is_echo != echoes)
                continue;
            if (!echoes && (in_full++ == 0 || lines_of(page) < FULL_UNTIL_LINE))
                add_in_full(page, finding, diagnosis->answer);
            else
                LIST_ADD(rest, finding);
        }
    if (rest.count > 0)
        page_gap(page);
    for (size_t i = 0; i < rest.count && i < MOST_IN_A_LINE; i++)
        add_heading(page, rest.items[i]);
    if (rest.count > MOST_IN_A_LINE)
        page_paragraph(page, "", "And %zu more; --json and --html have them all.",
                       rest.count - MOST_IN_A_LINE);
    free(rest.items);
}

void text_fleet(Page *page, const Report *report)
{
    const Diagnosis *diagnosis = &report->diagnosis;
    text_changes(page, diagnosis);
    add_sentences(page, diagnosis, INSIGHT_BASELINE);
    text_distributions(page, diagnosis);
    text_side_by_side(page, diagnosis);
    add_sentences(page, diagnosis, INSIGHT_NETWORK);
    add_sentences(page, diagnosis, INSIGHT_FLEET);
    add_findings(page, diagnosis);
}
