/* regression: figures that fell since the baseline. */
#include "diagnose/fleet/baseline.h"
#include "diagnose/fleet/rules.h"
#include "diagnose/thresholds.h"
#include "model/sections/comparison.h"

#include <stdlib.h>

#define NAMED_LOSSES 3
#define NAMED_FACTS 6

typedef struct {
    int device;
    size_t figure;
    double before, after, ratio;
} Loss;

typedef LIST(Loss) Losses;

json_t *change_add_row(Change *change, int device, const char *title, const char *unit,
                       double before, double after, const char *outcome)
{
    json_t *row = json_object();
    if (device != NO_DEVICE)
        member_set_number(row, "device", device);
    member_set_text(row, "title", title);
    member_set_text(row, "unit", unit);
    member_set_number(row, "before", before);
    member_set_number(row, "after", after);
    member_set_number(row, "change", after / before - 1);
    member_set_text(row, "outcome", outcome);
    member_append(change->insight->details, "rows", row);
    change->compared = true;
    change->improved |= text_equal(outcome, "better");
    change->worsened |= text_equal(outcome, "worse");
    return row;
}

static bool is_clearly_slower(size_t figure, FigureReading a, FigureReading b, bool is_cpu)
{
    double noise = REGRESSION_SPREADS * hypot(fmax(a.spread, 0), fmax(b.spread, 0));
    double margin = -log(1 - figure_margin(&fleet_figures[figure], is_cpu));
    return -log(figure_ratio(&fleet_figures[figure], a.value, b.value)) > fmax(margin, noise);
}

static bool hosts_differ(const Change *change)
{
    const char *before = fact_text(json_object_get(change->before, "host"), HOST_CPU_MODEL);
    const char *after = fact_text(json_object_get(change->after, "host"), HOST_CPU_MODEL);
    return before && after && !text_equal(before, after);
}

static bool is_comparable(const Change *change, const json_t *gpu, const json_t *past,
                          size_t figure)
{
    Likeness needed = fleet_figures[figure].likeness;
    bool same_count = json_array_size(json_object_get(change->before, "gpus")) ==
                      json_array_size(json_object_get(change->after, "gpus"));
    bool between_gpus = needed == LIKE_POSITION || fleet_figures[figure].whole_server;
    return known(snapshot_reading(gpu, figure).value) &&
           known(snapshot_reading(past, figure).value) &&
           (needed < LIKE_HOST || !hosts_differ(change)) && (!between_gpus || same_count);
}

static void compare_figures(Change *change, const json_t *gpu, const json_t *past, Losses *losses)
{
    int device = member_int(gpu, "index", 0);
    bool is_cpu = member_is_true(gpu, "is_cpu");
    /* A card that is as slow as its new slot always was has lost nothing by the machine's fault. */
    const json_t *slot = snapshot_gpu_in_slot(change, change->before, gpu);
    if (!snapshot_same_model(slot, gpu))
        slot = past;
    for (size_t figure = 0; figure < FLEET_FIGURE_COUNT; figure++) {
        if (!is_comparable(change, gpu, past, figure))
            continue;
        const FleetFigure *about = &fleet_figures[figure];
        FigureReading now = snapshot_reading(gpu, figure), then = snapshot_reading(past, figure);
        FigureReading there = snapshot_reading(slot, figure);
        bool worse = is_clearly_slower(figure, now, then, is_cpu);
        bool better = is_clearly_slower(figure, then, now, is_cpu);
        json_t *row =
            change_add_row(change, device, about->title, about->unit, then.value, now.value,
                           worse    ? "worse"
                           : better ? "better"
                                    : "same");
        member_set_flag(row, "headline", about->headline);
        if (worse && (!known(there.value) || is_clearly_slower(figure, now, there, is_cpu)))
            LIST_ADD(*losses, (Loss){device, figure, then.value, now.value,
                                     figure_ratio(about, now.value, then.value)});
    }
}

static ModelColumn column_of(const json_t *gpu)
{
    ModelColumn column = {.name = member_text(gpu, "name"), .method = member_text(gpu, "method")};
    for (size_t figure = 0; figure < FLEET_FIGURE_COUNT; figure++) {
        column.values[figure] = snapshot_reading(gpu, figure).value;
        column.limits[figure] = snapshot_reading(gpu, figure).limit;
    }
    return column;
}

/* NULL if the two can be held against each other. */
static const char *obstacle(const json_t *gpu, const json_t *past)
{
    if (json_object_size(json_object_get(gpu, "figures")) == 0 ||
        json_object_size(json_object_get(past, "figures")) == 0)
        return "one of the reports has no figures";
    if (!text_equal(member_text(gpu, "method"), member_text(past, "method")))
        return "the baseline was measured by another tool or back end";
    if (member_is_true(gpu, "gentle") || member_is_true(past, "gentle"))
        return "in use during one of the reports";
    if (!member_text(gpu, "name") || !member_text(past, "name"))
        return "the card's model is not known";
    return NULL;
}

static Losses compare_gpus(Change *change)
{
    Losses losses = {0};
    bool shown_side_by_side = false;
    const json_t *gpus = json_object_get(change->after, "gpus");
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        const json_t *gpu = json_array_get(gpus, i), *past = counterpart_of(change, gpu);
        const char *reason = obstacle(gpu, past);
        if (!reason && snapshot_same_model(gpu, past)) {
            compare_figures(change, gpu, past, &losses);
            continue;
        }
        if (!reason && !shown_side_by_side)
            shown_side_by_side = set_side_by_side((ModelColumn[]){column_of(past), column_of(gpu)},
                                                  2, change->diagnosis);
        diagnosis_not_checked(change->diagnosis, CAUSE_REGRESSION, member_int(gpu, "index", 0),
                              "%s", reason ? reason : "the baseline is of a different card");
    }
    return losses;
}

static int worst_first(const void *left, const void *right)
{
    const Loss *a = left, *b = right;
    if (a->ratio != b->ratio)
        return a->ratio < b->ratio ? -1 : 1;
    return a->device != b->device ? a->device - b->device : (int)a->figure - (int)b->figure;
}

static void link_to_causes(Finding *finding, const Losses *losses, const Diagnosis *diagnosis)
{
    FOR_EACH(loss, *losses) {
        CauseId symptom = fleet_symptoms[fleet_figures[loss.figure].symptom].cause;
        const Finding *own = diagnosis_lookup(diagnosis, symptom, loss.device);
        if (!own || own->caused_by.count == 0) {
            finding->caused_by.count = 0;
            return;
        }
        FOR_EACH(cause, own->caused_by)
            causes_add_once(&finding->caused_by, cause);
    }
}

static Finding *report_losses(Change *change, Losses *losses)
{
    qsort(losses->items, losses->count, sizeof *losses->items, worst_first);
    Loss worst = losses->items[0];
    Finding *finding = diagnosis_find(
        change->diagnosis, CAUSE_REGRESSION, SEVERITY_WARNING, NO_DEVICE, "%s is %s the baseline",
        fleet_figures[worst.figure].title, figure_gap(worst.after, worst.before).text);
    FOR_EACH(loss, *losses) {
        indices_add_once(&finding->devices, loss.device);
        const FleetFigure *figure = &fleet_figures[loss.figure];
        if (finding->evidence.count < NAMED_LOSSES)
            finding_evidence(finding, "GPU %d: %s went from %s to %s %s.", loss.device,
                             figure->title, text_figure(loss.before).text,
                             text_figure(loss.after).text, figure->unit);
    }
    indices_sort(&finding->devices);
    link_to_causes(finding, losses, change->diagnosis);
    return finding;
}

static Finding *compare_cards(Change *change)
{
    Losses losses = compare_gpus(change);
    Finding *finding = losses.count > 0 ? report_losses(change, &losses) : NULL;
    free(losses.items);
    return finding;
}

static void describe(Change *change, Finding *finding)
{
    const Strings *facts = &change->changed_facts;
    AUTO_TEXT Text list = {0};
    for (size_t i = 0; i < facts->count; i++) {
        member_append(change->insight->details, "changed_facts", value_of_text(facts->items[i]));
        if (i < NAMED_FACTS)
            text_add(&list, "%s%s", i ? "; " : "", facts->items[i]);
    }
    if (facts->count > NAMED_FACTS)
        text_add(&list, "; and %zu more", facts->count - NAMED_FACTS);
    if (facts->count > 0)
        insight_say(change->insight, "Changed: %s.", text_view(&list));
    else
        insight_say(change->insight, "No setting or version is known to have changed.");

    if (finding && facts->count > 0) {
        finding_evidence(finding, "Also changed: %s%s.", facts->items[0],
                         facts->count > 1 ? ", and more" : "");
        finding_fix(finding, "Undo what changed, one thing at a time, and compare again.");
    } else if (finding && !finding->fix) {
        finding_fix(finding, "Compare again to see whether it lasts; if it does, run `gpuwhy check "
                             "--deep`.");
    } else if (!finding && change->compared) {
        diagnosis_rule_out(change->diagnosis, CAUSE_REGRESSION, NO_DEVICE,
                           "Nothing is slower than in the baseline beyond noise.");
    }
}

static void introduce(Change *change)
{
    const char *time = member_text(change->before, "time");
    const char *host = member_text(change->before, "host_name");
    AUTO_TEXT Text whose = {0};
    if (member_is_true(change->before, "same_machine"))
        text_add(&whose, "this machine's report");
    else
        text_add(&whose, "%s%s", host ? host : "a", host ? "'s report" : " report");
    if (time)
        text_add(&whose, " of %s", time);
    if (member_int(change->before, "reports", 0) > 2)
        text_add(&whose, ", the first of %d", member_int(change->before, "reports", 0));
    insight_say(change->insight, "The baseline is %s.", text_view(&whose));
}

static bool has_other_alarm(const Diagnosis *diagnosis)
{
    FOR_EACH(finding, diagnosis->findings)
        if (finding->severity != SEVERITY_NOTE)
            return true;
    return false;
}

/* NULL leaves the answer to the later report's own findings. */
static char *answer_for(const Change *change, const Finding *finding)
{
    if (finding) {
        AUTO_FREE char *gpus = indices_describe(&finding->devices);
        const Strings *facts = &change->changed_facts;
        return text_format("%s got slower: %s.%s%s%s", *gpus ? gpus : "The program",
                           finding->summary, facts->count == 1 ? " What changed: " : "",
                           facts->count == 1 ? facts->items[0] : "", facts->count == 1 ? "." : "");
    }
    if (!change->compared || has_other_alarm(change->diagnosis))
        return NULL;
    if (change->worsened)
        return text_copy("Some figures changed, but the whole is no slower.");
    return text_copy(change->improved ? "Nothing got slower, and some figures improved."
                                      : "Nothing changed in speed beyond noise.");
}

static bool is_waived(const Report *report)
{
    FOR_EACH(waiver, report->waivers)
        if (text_equal(waiver.cause, cause_catalog[CAUSE_REGRESSION].id))
            return true;
    return false;
}

void judge_change(const Report *report, Diagnosis *diagnosis)
{
    const json_t *before = json_object_get(report->sections, SECTION_BASELINE);
    if (!json_is_object(before))
        return;
    json_auto_t *after = baseline_snapshot(report);
    Change change = {.before = before, .after = after, .diagnosis = diagnosis};
    change.insight = diagnosis_insight(diagnosis, INSIGHT_BASELINE, NO_DEVICE);
    introduce(&change);
    list_changed_facts(&change);
    Finding *finding =
        member_known(after, "program") ? compare_programs(&change) : compare_cards(&change);
    describe(&change, finding);

    char *answer = follow_moved_cards(&change);
    if (!answer && !(finding && is_waived(report)))
        answer = answer_for(&change, finding);
    if (answer && text_equal(report->command, "compare")) {
        free(diagnosis->answer);
        diagnosis->answer = text_printable(answer);
    }
    free(answer);
    strings_clear(&change.changed_facts);
}
