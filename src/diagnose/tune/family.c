/* The causes that lie in a user's own kernel. */
#include "diagnose/tune/family.h"

#include "diagnose/causes.h"
#include "model/sections/tune.h"

static const Cause causes[] = {
    {"kernel-no-output", "program", "a kernel that writes nothing", "warning",
     "A kernel given to tune leaves every buffer as it was. The compiler may then drop its loads, "
     "and the times are those of an empty kernel.",
     "The buffers are examined after a launch, and again after one from other starting values.",
     "Make the kernel store its result, and give that buffer as out or inout."},
    {"kernel-output-differs", "program", "outputs that differ", "warning",
     "A kernel's output depends on the block size, changes from launch to launch, or is not that "
     "of the first kernel. Such a size is never recommended.",
     "Integers must be equal, and floating-point numbers equal within --tolerance. The reference "
     "is the first kernel's output that most kernels, then most sizes, give.",
     "Look for a missing barrier or an assumption about the block size; or keep to the sizes that "
     "the kernel was written for with --block-sizes."},
    {"kernel-failure", "program", "a kernel that fails", "warning",
     "At some block size a kernel given to tune faults, never ends, or writes outside its outputs. "
     "This says nothing about the GPU.",
     "Each launch runs in a worker under a deadline, and guard bytes follow each buffer.",
     "Check the kernel's bounds test and the counts in --arg."},
    {0},
};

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
    bool wrote = !fact_is_false(entrant->curve->details, "wrote");
    FOR_EACH(shape, entrant->shapes)
        wrote |= fact_is_true(shape.record, "wrote");
    return !wrote;
}

double tune_bandwidth(const Sweep *sweep, const Entrant *entrant, double seconds)
{
    double bytes =
        fact_number(sweep->section, "bytes_read") + fact_number(sweep->section, "bytes_written");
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

const Family tune_family = {causes, judge};
