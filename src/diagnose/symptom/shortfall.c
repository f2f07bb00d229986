/* Links a symptom to its causes by arithmetic. */
#include "diagnose/symptom/shortfall.h"
#include "diagnose/rule.h"
#include "diagnose/thresholds.h"

void shortfall_suspect(Shortfall *shortfall, Suspect suspect)
{
    for (size_t i = 0; i + 1 < MAX_SUSPECTS; i++)
        if (!shortfall->suspects[i].cause) {
            shortfall->suspects[i] = suspect;
            return;
        }
}

/* How much of the shortfall is left behind by a cause that leaves this much of the speed. */
static double share_explained(const Shortfall *shortfall, double leaves)
{
    if (shortfall->value >= shortfall->floor * leaves)
        return 1;
    return fmin(1, (1 - leaves) / (1 - shortfall->value / shortfall->usual));
}

static void add_arithmetic(Finding *symptom, const Shortfall *shortfall, const Suspect *suspect,
                           double share)
{
    AUTO_FREE char *part =
        share >= EXPLAINS_ALL ? text_copy("all") : text_format("%.0f%%", 100 * share);
    double rate = shortfall->usual * suspect->leaves;
    finding_evidence(
        symptom,
        suspect->assumed ? "If %s is the cause, expect about %s %s: it could explain %s of the %s."
                         : "With %s, expect %s %s: it explains %s of the %s.",
        cause_catalog[suspect->cause].id, text_figure(shortfall->unit ? rate : 1 / rate).text,
        shortfall->unit ? shortfall->unit : "us", part, shortfall->unit ? "shortfall" : "excess");
}

static bool was_ruled_out(const Subject *gpu, CauseId cause)
{
    FOR_EACH(entry, gpu->diagnosis->ruled_out)
        if (entry->cause == cause)
            return entry->devices.count == 0 || indices_contain(&entry->devices, gpu->index);
    return false;
}

static void admit_unexplained(const Subject *gpu, Finding *symptom, const Shortfall *shortfall)
{
    AUTO_STRINGS Strings titles = {0};
    for (const Suspect *suspect = shortfall->suspects; suspect->cause; suspect++)
        if (was_ruled_out(gpu, suspect->cause))
            strings_add_once(&titles, cause_catalog[suspect->cause].title);
    AUTO_FREE char *list = strings_join(&titles, ", ");
    finding_evidence(symptom, "%s is unexplained%s%s.",
                     symptom->caused_by.count ? "The rest" : "This",
                     titles.count ? "; ruled out: " : "", list);
    finding_fix(symptom, "%s", shortfall->advice);
}

void shortfall_explain(const Subject *gpu, Finding *symptom, const Shortfall *shortfall)
{
    double leaves = 1;
    bool open_ended = false;
    for (const Suspect *suspect = shortfall->suspects; suspect->cause; suspect++) {
        Finding *cause = subject_finding(gpu, suspect->cause);
        if (!cause || suspect->cleared ||
            (suspect->leaves > LEAVES_NEGLIGIBLE && !suspect->excuses))
            continue;
        causes_add_once(&symptom->caused_by, suspect->cause);
        if (!symptom->fix)
            text_assign(&symptom->fix, cause->fix);
        if (suspect->excuses)
            symptom->severity = SEVERITY_NOTE;
        if (suspect->leaves <= LEAVES_NEGLIGIBLE) {
            double share = share_explained(shortfall, suspect->leaves);
            cause->explains = fmax(cause->explains, share);
            leaves *= suspect->leaves;
            add_arithmetic(symptom, shortfall, suspect, share);
        } else {
            open_ended = true;
        }
    }
    symptom->explains = share_explained(shortfall, leaves);
    if (symptom->explains >= EXPLAINS_ALL)
        return;
    if (open_ended)
        symptom->explains = NAN;
    else
        admit_unexplained(gpu, symptom, shortfall);
}
