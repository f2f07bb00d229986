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

static size_t lines_of(const Page *page)
{
    size_t lines = 0;
    for (const char *next = text_view(&page->text); (next = strchr(next, '\n')); next++)
        lines++;
    return lines;
}

static void add_sentences(Page *page, const Diagnosis *diagnosis, const char *topic)
{
    FOR_EACH(insight, diagnosis->insights) {
        if (!text_equal(insight->topic, topic) || insight->sentences.count == 0)
            continue;
        page_gap(page);
        FOR_EACH(sentence, insight->sentences)
            page_paragraph(page, "", "%s", sentence);
    }
}

static void add_heading(Page *page, const Finding *finding)
{
    static const Style styles[] = {STYLE_DIM, STYLE_WARN, STYLE_BAD};
    const char *severity = severity_name(finding->severity);
    page_add_styled(page, styles[finding->severity], severity);
    AUTO_FREE char *hosts = hostlist_abridge(&finding->hosts, HOSTS_WIDTH);
    AUTO_FREE char *gpus = indices_describe(&finding->devices);
    bool names_gpus = *gpus && finding->hosts.count == 1;
    page_add(page, "%*s%s  %s%s%s\n", 9 - (int)strlen(severity), "", finding_cause_id(finding),
             hosts, names_gpus ? ", " : "", names_gpus ? gpus : "");
}

static void add_in_full(Page *page, const Finding *finding, const char *answer)
{
    page_gap(page);
    add_heading(page, finding);
    /* The evidence of these two begins with what their summary says. */
    bool told = finding->cause == CAUSE_SLOW_SERVER || finding->cause == CAUSE_SLOW_NETWORK ||
                text_contains(answer, finding->summary);
    if (!told)
        page_paragraph(page, "  what   ", "%s.", finding->summary);
    for (size_t i = 0; i < finding->evidence.count && i < MOST_EVIDENCE; i++)
        page_paragraph(page, i ? "         " : "  why    ", "%s", finding->evidence.items[i]);
    if (finding->fix && *finding->fix)
        page_paragraph(page, "  fix    ", "%s", finding->fix);
}

static bool is_about_the_fleet(const Finding *finding)
{
    return finding->cause == CAUSE_SLOW_SERVER || finding->cause == CAUSE_POSITION_PATTERN ||
           finding->cause == CAUSE_VERSION_PATTERN || finding->cause == CAUSE_SLOW_NETWORK;
}

/* A symptom repeats what its cause, or the comparison, has said. */
static bool is_echo(const Finding *finding, bool compared)
{
    return finding->severity == SEVERITY_NOTE ||
           (!is_about_the_fleet(finding) &&
            (finding->caused_by.count > 0 || (compared && cause_catalog[finding->cause].symptom)));
}

static void add_findings(Page *page, const Diagnosis *diagnosis)
{
    bool compared = false;
    FOR_EACH(finding, diagnosis->findings)
        compared |= is_about_the_fleet(finding) && finding->cause != CAUSE_SLOW_NETWORK;
    LIST(const Finding *) rest = {0};
    size_t in_full = 0;
    for (int echoes = 0; echoes < 2; echoes++)
        FOR_EACH(finding, diagnosis->findings) {
            if (finding->hosts.count == 0 || is_echo(finding, compared) != echoes)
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
        page_add(page, "And %zu more; --json and --html have them all.\n",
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
