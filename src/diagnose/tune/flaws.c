/* What `tune` found wrong with the user's kernels. */
#include "diagnose/tune/family.h"
#include "model/sections/tune.h"

static void find_no_output(const Sweep *sweep, const Entrant *entrant)
{
    if (!tune_writes_nothing(entrant))
        return;
    Finding *finding = diagnosis_find(
        sweep->diagnosis, CAUSE_KERNEL_NO_OUTPUT, SEVERITY_WARNING, sweep->device->index,
        "%s writes nothing, so its times may be those of an empty kernel", entrant->name);
    finding_evidence(finding, "It left every buffer as it was. A compiler is free to drop loads "
                              "whose values never reach global memory.");
    finding_fix(finding, "Store the result in a buffer that is given as out or inout.");
}

static void describe_mismatch(Finding *finding, const Shape *shape, const Standings *standings)
{
    const Facts *mismatch = json_object_get(shape->record, "mismatch");
    double count = member_number(mismatch, "count"), largest = member_number(mismatch, "largest");
    if (!(count > 0) || !standings->example)
        return;
    AUTO_FREE char *by = known(largest)
                             ? text_format(", by up to %s%%", text_figure(100 * largest).text)
                             : text_copy("");
    finding_evidence(finding,
                     "At %d threads, %.0f element%s of argument %d differ%s from %s's at %d%s; the "
                     "first is at index %.0f.",
                     shape->threads, count, count == 1 ? "" : "s",
                     member_int(mismatch, "argument", 0), count == 1 ? "s" : "",
                     standings->example_kernel, standings->example->threads, by,
                     member_number(mismatch, "first"));
}

static void find_differences(const Sweep *sweep, const Entrant *entrant)
{
    const Standings *standings = sweep->standings;
    AUTO_INDICES Indices differing = {0}, varying = {0}, agreeing = {0};
    FOR_EACH(shape, entrant->shapes) {
        if (shape.differs)
            LIST_ADD(differing, shape.threads);
        else if (shape.output != NO_OUTPUT)
            LIST_ADD(agreeing, shape.threads);
        if (shape.differs && member_is_true(shape.record, "varies"))
            LIST_ADD(varying, shape.threads);
    }
    if (differing.count == 0 || tune_writes_nothing(entrant))
        return;

    AUTO_FREE char *sizes = tune_list_sizes(entrant, &differing);
    AUTO_FREE char *summary =
        varying.count == differing.count
            ? text_format("%s's output changes from launch to launch", entrant->name)
        : standings->tied ? text_format("%s's output depends on the block size", entrant->name)
        : agreeing.count
            ? text_format("%s gives another output at %s threads per block", entrant->name, sizes)
            : text_format("%s does not give the output of %s", entrant->name,
                          standings->example_kernel ? standings->example_kernel : "?");
    Finding *finding = diagnosis_find(sweep->diagnosis, CAUSE_KERNEL_OUTPUT_DIFFERS,
                                      SEVERITY_WARNING, sweep->device->index, "%s", summary);
    AUTO_FREE char *unsteady = tune_list_sizes(entrant, &varying);
    AUTO_FREE char *steady = tune_list_sizes(entrant, &agreeing);
    if (varying.count)
        finding_evidence(finding, "At %s threads, two launches on the same input disagree.",
                         unsteady);
    if (standings->tied)
        finding_evidence(finding,
                         "No output has more support than the others, so none counts as right.");
    else if (agreeing.count)
        finding_evidence(
            finding, "The output at %s threads is taken as right, since it has the most support.",
            steady);
    FOR_EACH(shape, entrant->shapes)
        describe_mismatch(finding, &shape, standings);
    finding_fix(finding, "Look for a missing barrier, or an assumption about the block size. "
                         "--block-sizes keeps to the sizes that the kernel was written for, and "
                         "--tolerance allows more rounding.");
}

static const struct {
    const char *outcome, *verb, *fix;
} failures[] = {
    {OUTCOME_FAULT, "faults",
     "Check its indices against the counts in --arg, and its shared arrays against the block "
     "size. With --total-threads the last block is rounded up."},
    {OUTCOME_ENDLESS, "does not end",
     "Look for a loop or a barrier that depends on the block size. If it is only slow, raise "
     "--launch-timeout."},
    {OUTCOME_STRAY, "writes outside its outputs",
     "Check its bounds test and each --arg. With --total-threads the last block is rounded up."},
    {OUTCOME_REFUSED, "cannot be launched", "Choose other --block-sizes, or less shared memory."},
};

static void find_failures(const Sweep *sweep, const Entrant *entrant)
{
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        AUTO_INDICES Indices failing = {0};
        AUTO_STRINGS Strings messages = {0};
        FOR_EACH(shape, entrant->shapes)
            if (text_equal(shape.outcome, failures[i].outcome)) {
                LIST_ADD(failing, shape.threads);
                if (member_text(shape.record, "message") && messages.count < 3)
                    strings_add_once(&messages, member_text(shape.record, "message"));
            }
        /* Most kernels have sizes that are too large for them. */
        bool ordinary = text_equal(failures[i].outcome, OUTCOME_REFUSED) &&
                        failing.count < entrant->shapes.count;
        if (failing.count == 0 || ordinary)
            continue;
        AUTO_FREE char *sizes = tune_list_sizes(entrant, &failing);
        Finding *finding = diagnosis_find(sweep->diagnosis, CAUSE_KERNEL_FAILURE, SEVERITY_WARNING,
                                          sweep->device->index, "%s %s at %s threads per block",
                                          entrant->name, failures[i].verb, sizes);
        FOR_EACH(message, messages)
            finding_evidence(finding, "%s", message);
        finding_fix(finding, "%s", failures[i].fix);
    }
}

void tune_find_flaws(const Sweep *sweep)
{
    for (size_t i = 0; i < sweep->standings->entrants.count; i++) {
        const Entrant *entrant = &sweep->standings->entrants.items[i];
        find_no_output(sweep, entrant);
        find_differences(sweep, entrant);
        find_failures(sweep, entrant);
    }
}
