/* The causes that lie in a user's own kernel. */
#include "diagnose/tune/family.h"

#include "diagnose/causes.h"
#include "model/sections/tune.h"

char *tune_list_sizes(const Entrant *entrant, const Indices *chosen)
{
    Text list = {0};
    const Shape *shapes = entrant->shapes.items;
    for (size_t first = 0; first < entrant->shapes.count; first++) {
        if (!indices_contain(chosen, shapes[first].threads))
            continue;
        size_t last = first;
        while (last + 1 < entrant->shapes.count &&
               indices_contain(chosen, shapes[last + 1].threads))
            last++;
        text_add(&list, "%s%d", list.length ? ", " : "", shapes[first].threads);
        if (last > first + 1) {
            text_add(&list, "-%d", shapes[last].threads);
            first = last;
        }
    }
    return text_take(&list);
}

bool tune_writes_nothing(const Entrant *entrant)
{
    bool wrote = !member_is_false(entrant->curve->details, "wrote");
    FOR_EACH(shape, entrant->shapes)
        wrote |= member_is_true(shape.record, "wrote");
    return !wrote;
}

double tune_bandwidth(const Sweep *sweep, const Entrant *entrant, double seconds)
{
    double bytes = member_number(sweep->section, "bytes_read") +
                   member_number(sweep->section, "bytes_written");
    return bytes > 0 && !tune_writes_nothing(entrant) ? bytes / seconds / 1e9 : NAN;
}

static void explain_absence(const Report *report, Text *answer)
{
    const Incident *reason = NULL;
    /* A back end that does not start says more than a GPU that it therefore lacks. */
    FOR_EACH(incident, report->incidents)
        if (!reason && !text_equal(incident->step, "nvml"))
            reason = incident;
    text_add(answer, "Nothing was tuned. %s",
             reason ? reason->message : "No device was found that runs this kind of file.");
    if (reason && reason->advice)
        text_add(answer, " %s", reason->advice);
}

static void judge(const Report *report, Diagnosis *diagnosis)
{
    const Facts *section = json_object_get(report->sections, TUNE_SECTION);
    if (!section)
        return;
    Text answer = {0};
    FOR_EACH(device, report->devices) {
        AUTO_STANDINGS Standings standings = standings_of(report, device->index);
        if (standings.entrants.count == 0)
            continue;
        Sweep sweep = {device, section, diagnosis, &standings};
        tune_find_flaws(&sweep);
        for (size_t i = 0; i < standings.entrants.count; i++)
            tune_explain_kernel(&sweep, &standings.entrants.items[i]);
        AUTO_FREE char *conclusion = tune_conclude(&sweep, report);
        text_add(&answer, "%s", answer.length ? " " : "");
        if (report->devices.count > 1)
            text_add(&answer, "GPU %d: ", device->index);
        else if (fact_is_true(device->facts, FACT_IS_CPU))
            text_add(&answer, "On the CPU, for want of a GPU: ");
        text_add(&answer, "%s", conclusion);
    }
    if (answer.length == 0)
        explain_absence(report, &answer);
    if (!diagnosis->answer)
        diagnosis->answer = text_take(&answer);
    text_clear(&answer);
}

const Family tune_family = {judge};
