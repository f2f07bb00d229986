/* The problems, and what was ruled out or not checked. */
#include "base/hostlist.h"
#include "model/problems.h"
#include "render/html/sections.h"
#include "render/view/job.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A merged finding may have a sentence for each of a thousand GPUs. */
#define SENTENCES_IN_VIEW 8
#define HOSTS_IN_VIEW 60

static void add_evidence(Text *html, const Strings *evidence)
{
    size_t first = evidence->count < SENTENCES_IN_VIEW ? evidence->count : SENTENCES_IN_VIEW;
    html_paragraphs(html, &(Strings){evidence->items, first});
    if (first == evidence->count)
        return;
    html_add(html, "<details><summary>%zu more</summary>", evidence->count - first);
    html_paragraphs(html, &(Strings){evidence->items + first, evidence->count - first});
    html_add(html, "</details>");
}

static void add_subject(Text *html, const Finding *finding)
{
    AUTO_FREE char *gpus = indices_describe(&finding->devices);
    AUTO_FREE char *hosts = hostlist_abridge(&finding->hosts, HOSTS_IN_VIEW);
    html_add(html, "<code>%s</code>", finding_cause_id(finding));
    if (*hosts)
        html_add(html, " · %s", hosts);
    if (*gpus && finding->hosts.count <= 1)
        html_add(html, " · %s", gpus);
    if (finding->ignored)
        html_add(html, " · ignored");
}

static void add_summary(Text *html, const Finding *finding)
{
    AUTO_FREE char *summary = text_format("%s.", finding->summary);
    AUTO_FREE char *word = text_format("%.*s", (int)strcspn(summary, " ,:'"), summary);
    /* Names keep their case. */
    if (!cause_catalog[finding->cause].of_kernel && !strings_contain(&finding->hosts, word) &&
        !word[strspn(word, "abcdefghijklmnopqrstuvwxyz")])
        summary[0] = (char)toupper((unsigned char)summary[0]);
    html_prose(html, summary);
}

static void add_problem(Text *html, const Problem *problem)
{
    static const char *const tags[] = {
        [SEVERITY_NOTE] = "Note", [SEVERITY_WARNING] = "▲ Warning", [SEVERITY_FAULT] = "✖ Fault"};
    const Finding *lead = problem->lead;
    html_add(html, "<article class=%s><p class=about><strong class=tag>%s</strong> ",
             severity_name(lead->severity), tags[lead->severity]);
    add_subject(html, lead);
    html_add(html, "</p><h3>");
    add_summary(html, lead);
    html_add(html, "</h3><dl>\n");

    Text where = {0};
    FOR_EACH(place, lead->where) {
        AUTO_FREE char *words = place_in_words(&place, lead->where.count > 1);
        html_add(&where, "<p><code>%s</code></p>", words);
    }
    html_wrap(html, "<dt>Where</dt><dd>", &where, "</dd>");
    Text why = {0};
    add_evidence(&why, &lead->evidence);
    html_wrap(html, "<dt>Why</dt><dd>", &why, "</dd>");
    AUTO_FREE char *causes = causes_join(&lead->caused_by, ", ");
    html_term(html, "Caused by", *causes ? causes : NULL);
    AUTO_STRINGS Strings fixes = {0};
    if (lead->fix && *lead->fix && !lead->ignored)
        strings_add(&fixes, lead->fix);
    FOR_EACH(effect, problem->effects) {
        html_add(html, "<dt>Effect</dt><dd><p><b>");
        add_summary(html, effect);
        html_add(html, "</b> <small>");
        add_subject(html, effect);
        html_add(html, "</small></p>");
        add_evidence(html, &effect->evidence);
        html_add(html, "</dd>\n");
        if (effect->fix && !lead->ignored)
            strings_add_once(&fixes, effect->fix);
    }
    AUTO_FREE char *gain = gain_in_words(lead);
    if (gain) {
        *gain = (char)toupper((unsigned char)*gain);
        html_add(html, "<dt>Saves</dt><dd>%s</dd>\n", gain);
    }
    Text advice = {0};
    html_paragraphs(&advice, &fixes);
    html_wrap(html, "<dt>Fix</dt><dd>", &advice, "</dd>");
    html_add(html, "</dl>");
    AUTO_FREE char *hosts = hostlist_compress(&lead->hosts);
    if (strlen(hosts) > HOSTS_IN_VIEW)
        html_add(html, "<details><summary>All its servers</summary><code>%s</code></details>",
                 hosts);
    html_add(html, "</article>\n");
}

void html_findings(Text *html, const Report *report)
{
    AUTO_PROBLEMS Problems problems = problems_of(&report->diagnosis);
    problems_add_fleet(&problems, &report->diagnosis);
    for (int severity = SEVERITY_FAULT; severity >= SEVERITY_NOTE; severity--)
        FOR_EACH(problem, problems)
            if (problem.lead->severity == (Severity)severity)
                add_problem(html, &problem);
}

static void add_suspect(Text *html, const Report *report, CauseId cause, const Indices *devices)
{
    AUTO_FREE char *gpus = indices_describe(devices);
    html_add(html, "<dt>%s", cause_catalog[cause].title);
    if (*gpus && devices->count < report->devices.count)
        html_add(html, " (%s)", gpus);
    html_add(html, "</dt>");
}

void html_suspects(Text *html, const Report *report)
{
    Text list = {0}, part = {0};
    FOR_EACH(entry, report->diagnosis.ruled_out) {
        add_suspect(&list, report, entry->cause, &entry->devices);
        html_add(&list, "<dd>");
        add_evidence(&list, &entry->evidence);
        html_add(&list, "</dd>\n");
    }
    html_wrap(&part, "<dl class=suspects>", &list, "</dl>");
    html_part(html, "Ruled out", &part);

    FOR_EACH(entry, report->diagnosis.not_checked) {
        add_suspect(&list, report, entry->cause, &entry->devices);
        html_add(&list, "<dd>");
        html_prose(&list, entry->reason);
        html_add(&list, "</dd>\n");
    }
    html_wrap(&part, "<dl class=suspects>", &list, "</dl>");
    html_part(html, "Not checked", &part);
}
