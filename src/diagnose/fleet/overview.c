/* A fleet as a whole: what was compared, what was left out, the verdict and the answer. */
#include "base/hostlist.h"
#include "diagnose/fleet/rules.h"
#include "model/numbering.h"
#include "model/sections/comparison.h"

#include <stdlib.h>

#define NAMED_SKIPS 3
#define SHORT_LIST_WIDTH 40

typedef struct {
    Strings unjudged, superseded, renamed, alone; /* servers' labels */
    size_t gpus, real_gpus, skipped, groups;
} FleetCensus;

static void count_server(FleetCensus *census, const FleetServer *server, const RankedGpu *gpus)
{
    if (server->superseded) {
        strings_add(&census->superseded, server->label);
        return;
    }
    size_t compared = 0, real = 0;
    for (size_t i = 0; i < server->gpu_count; i++) {
        compared += gpus[i].places.count > 0;
        real += !server->gpus[i].kind->is_cpu;
    }
    census->gpus += server->gpu_count;
    census->real_gpus += real;

    bool judged_itself = text_equal(server->verdict, verdict_name(VERDICT_HEALTHY)) ||
                         text_equal(server->verdict, verdict_name(VERDICT_PROBLEMS));
    if (!judged_itself && (real == 0 || compared < server->gpu_count))
        strings_add(&census->unjudged, server->label);
    else if (compared == 0)
        strings_add(&census->alone, server->label);
    if (server->renamed)
        strings_add(&census->renamed, server->label);
}

static void say_of_hosts(Insight *insight, const char *lead, const Strings *hosts)
{
    if (hosts->count == 0)
        return;
    AUTO_FREE char *list = hostlist_abridge(hosts, SHORT_LIST_WIDTH);
    insight_say(insight, "%s: %s.", lead, list);
}

static size_t name_skipped(const Fleet *fleet, Insight *insight)
{
    size_t count = fleet->skipped.count;
    for (size_t i = 0; i < count && i < NAMED_SKIPS; i++) {
        const SkippedServer *entry = &fleet->skipped.items[i];
        const char *name = entry->file ? entry->file : entry->host_name;
        insight_say(insight, "Skipped %s: %s", name ? name : "one",
                    entry->message ? entry->message : "");
    }
    if (count > NAMED_SKIPS)
        insight_say(insight, "Skipped %zu more; --json names them.", count - NAMED_SKIPS);
    member_set_number(insight->details, "skipped", count);
    return count;
}

static bool is_alarm(const Finding *finding, const Report *report)
{
    FOR_EACH(waiver, report->waivers)
        if (waiver.device == NO_DEVICE && text_equal(waiver.cause, finding_cause_id(finding)))
            return false;
    return finding->severity != SEVERITY_NOTE;
}

/* A fault leads; then a pattern, which speaks for many servers; then the first found. */
static int prominence(const Finding *finding)
{
    if (finding->severity == SEVERITY_FAULT)
        return 4;
    if (finding->cause == CAUSE_VERSION_PATTERN)
        return 3;
    return finding->cause == CAUSE_POSITION_PATTERN ? 2 : 1;
}

static void answer_with_problems(Text *answer, const Fleet *fleet, const Finding *lead,
                                 size_t troubled)
{
    AUTO_FREE char *hosts = hostlist_abridge(&lead->hosts, SHORT_LIST_WIDTH);
    AUTO_FREE char *gpus = indices_describe(&lead->devices);
    bool names_gpus = lead->hosts.count == 1 && *gpus;
    if (fleet->current_count > 1 && troubled <= fleet->current_count)
        text_add(answer, "%s of %s servers %s a problem. ", counted(troubled).text,
                 counted(fleet->current_count).text, troubled == 1 ? "has" : "have");
    if (lead->cause == CAUSE_SLOW_NETWORK)
        text_add(answer, "In the network tests, %s.", lead->summary);
    else
        text_add(answer, "%s%s%s: %s.", hosts, names_gpus ? ", " : "", names_gpus ? gpus : "",
                 lead->summary);
}

static void answer_without_problems(Text *answer, const Fleet *fleet, const FleetCensus *census,
                                    const Insight *models)
{
    size_t servers = fleet->current_count;
    if (census->real_gpus == 0)
        text_add(answer, "No GPU was found on %s.", servers == 1 ? "the server" : "any server");
    else if (census->unjudged.count > 0)
        text_add(answer, "No problem was found, but %s of %s server%s could not be judged.",
                 counted(census->unjudged.count).text, counted(servers).text, plural(servers));
    else if (census->groups > 0)
        text_add(answer, "None of the %s servers is slower than its like.", counted(servers).text);
    else if (models)
        text_add(answer, "These are different cards, and none of them has a problem.");
    else
        text_add(answer, "No problem was found on %s server%s.", counted(servers).text,
                 plural(servers));
}

static char *describe_gap(size_t skipped)
{
    return text_format("The result is incomplete: %s report%s could not be read.",
                       counted(skipped).text, plural(skipped));
}

/* One machine's history, of which a part is missing, cannot show health. */
static void conclude_history(size_t skipped, Diagnosis *diagnosis, Insight *insight)
{
    AUTO_FREE char *gap = describe_gap(skipped), *answer = diagnosis->answer;
    indices_clear(&diagnosis->judged);
    if (answer)
        diagnosis->answer = text_format("%s %s", answer, gap);
    else
        insight_say(insight, "%s", gap);
}

static void conclude(const Report *report, const Fleet *fleet, const FleetCensus *census,
                     Diagnosis *diagnosis, Insight *insight, const Insight *models)
{
    json_auto_t *troubled = json_object();
    const Finding *lead = NULL;
    FOR_EACH(finding, diagnosis->findings) {
        if (!is_alarm(finding, report))
            continue;
        FOR_EACH(host, finding->hosts)
            number_for(troubled, host);
        if (!lead || prominence(finding) > prominence(lead))
            lead = finding;
    }
    member_set_number(insight->details, "servers_with_problems", json_object_size(troubled));

    Text answer = {0};
    if (lead)
        answer_with_problems(&answer, fleet, lead, json_object_size(troubled));
    else
        answer_without_problems(&answer, fleet, census, models);
    if (census->skipped > 0) {
        AUTO_FREE char *gap = describe_gap(census->skipped);
        text_add(&answer, " %s", gap);
    }
    free(diagnosis->answer);
    diagnosis->answer = text_take(&answer);
    bool complete = census->skipped == 0 && census->unjudged.count == 0 && census->real_gpus > 0;
    diagnosis->verdict = complete ? VERDICT_HEALTHY : VERDICT_UNKNOWN;
}

static void describe_census(const Fleet *fleet, const FleetCensus *census, Insight *insight)
{
    size_t servers = fleet->current_count;
    member_set_number(insight->details, "servers", servers);
    member_set_number(insight->details, "gpus", census->real_gpus);
    if (census->real_gpus > 0)
        say_of_hosts(insight, "Not judged, for want of a GPU, a limit or a like",
                     &census->unjudged);
    else if (census->gpus > 0)
        insight_say(insight, "The figures are those of the OpenCL CPU device.");
    if (census->groups > 0)
        say_of_hosts(insight, "Judged alone, with no like figures elsewhere", &census->alone);
    say_of_hosts(insight, "Only the latest report counts for", &census->superseded);
    say_of_hosts(insight, "Numbered because another machine has the same name", &census->renamed);
}

static void list_slow_figures(const FleetRanking *ranking, Diagnosis *diagnosis)
{
    for (size_t gpu = 0; gpu < ranking->fleet->gpu_count; gpu++)
        FOR_EACH(place, ranking->gpus[gpu].places)
            if (place.slow)
                LIST_ADD(diagnosis->slow_figures, (SlowFigure){gpu, place.group->figure});
}

static bool comes_from_ranking(const Finding *finding)
{
    return finding->cause == CAUSE_SLOW_SERVER || finding->cause == CAUSE_POSITION_PATTERN ||
           finding->cause == CAUSE_VERSION_PATTERN;
}

/* A machine's own symptom repeats what its cause, or the ranking, has said. */
static void mark_repeats(Diagnosis *diagnosis)
{
    bool ranked = false;
    FOR_EACH(finding, diagnosis->findings)
        ranked |= comes_from_ranking(finding);
    FOR_EACH(finding, diagnosis->findings) {
        bool has_cause = finding->caused_by.count + finding->unlisted_caused_by.count > 0;
        if (!comes_from_ranking(finding) && finding->cause != CAUSE_SLOW_NETWORK)
            finding->repeats_another =
                has_cause || (ranked && cause_catalog[finding->cause].symptom);
        finding->summary_in_evidence =
            finding->cause == CAUSE_SLOW_SERVER || finding->cause == CAUSE_SLOW_NETWORK;
    }
}

void judge_fleet(const Report *report, Diagnosis *diagnosis)
{
    AUTO_FLEET Fleet fleet = fleet_read(report);
    if (!fleet.present)
        return;
    Insight *insight = diagnosis_insight(diagnosis, INSIGHT_FLEET, NO_DEVICE);
    FleetCensus census = {.skipped = name_skipped(&fleet, insight)};
    if (!fleet.has_machines) {
        if (census.skipped > 0)
            conclude_history(census.skipped, diagnosis, insight);
        return;
    }

    AUTO_RANKING FleetRanking ranking = fleet_rank(&fleet);
    census.groups = ranking.groups.count;
    for (size_t i = 0; i < fleet.server_count; i++)
        count_server(&census, &fleet.servers[i], ranked_gpus_of(&ranking, &fleet.servers[i]));
    describe_census(&fleet, &census, insight);

    AUTO_STRINGS Strings leads = {0};
    find_patterns(&ranking, diagnosis, &leads);
    find_slow_servers(&ranking, diagnosis, &leads);
    state_shared_findings(&fleet, diagnosis);
    mark_repeats(diagnosis);
    list_slow_figures(&ranking, diagnosis);
    describe_distributions(&ranking, diagnosis);
    conclude(report, &fleet, &census, diagnosis, insight, compare_models(&ranking, diagnosis));

    strings_clear(&census.unjudged);
    strings_clear(&census.superseded);
    strings_clear(&census.renamed);
    strings_clear(&census.alone);
}
