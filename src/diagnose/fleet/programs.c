/* Two runs of a program, compared by where their time went. */
#include "diagnose/fleet/change.h"
#include "diagnose/thresholds.h"
#include "model/sections/program.h"

#define KERNEL_NAME_WIDTH 60

static const struct {
    const char *key, *title;
} parts[] = {
    {USE_KERNEL_SECONDS, "kernel time"},
    {USE_COMMUNICATION_SECONDS, "communication time"},
    {USE_COPY_SECONDS, "copy time"},
    {USE_IDLE_SECONDS, "idle time"},
};

typedef struct {
    const json_t *program;
    double scale; /* brings its times to the other run's amount of work */
} ComparedRun;

static double mean_over_gpus(const ComparedRun *run, const char *key)
{
    const json_t *gpus = json_object_get(run->program, PROGRAM_GPUS);
    double sum = 0;
    for (size_t i = 0; i < json_array_size(gpus); i++)
        sum += member_number(json_array_get(gpus, i), key);
    return json_array_size(gpus) > 0 ? run->scale * sum / json_array_size(gpus) : NAN;
}

static const char *obstacle(const ComparedRun *run)
{
    if (!(mean_over_gpus(run, USE_STEADY_SECONDS) > 0))
        return "one of the reports is not of a program that used a GPU";
    if (member_int(run->program, PROGRAM_EXIT_STATUS, 0) != 0)
        return "one of the runs failed";
    return NULL;
}

static bool was_cut_short(const ComparedRun *run)
{
    return member_is_true(run->program, PROGRAM_RUNNING) ||
           member_known(run->program, PROGRAM_SIGNAL);
}

static void add_kernel_times(json_t *times, const ComparedRun *run, double sign)
{
    const json_t *gpus = json_object_get(run->program, PROGRAM_GPUS);
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        const json_t *kernels = json_object_get(json_array_get(gpus, i), USE_KERNELS);
        for (size_t j = 0; j < json_array_size(kernels); j++) {
            const json_t *kernel = json_array_get(kernels, j);
            const char *name = member_text(kernel, KERNEL_NAME);
            double seconds = sign * run->scale * member_number(kernel, KERNEL_SECONDS);
            if (name)
                member_set_number(times, name,
                                  json_number_value(json_object_get(times, name)) +
                                      seconds / json_array_size(gpus));
        }
    }
}

static void name_grown_kernel(Finding *finding, const ComparedRun *before, const ComparedRun *after,
                              double noise)
{
    json_auto_t *growth = json_object();
    add_kernel_times(growth, after, 1);
    add_kernel_times(growth, before, -1);
    const char *name, *worst = NULL;
    json_t *seconds;
    json_object_foreach(growth, name, seconds)
        if (json_number_value(seconds) > (worst ? member_number(growth, worst) : noise))
            worst = name;
    if (worst)
        finding_evidence(finding, "The kernel that grew most, by %s, is %.*s.",
                         text_seconds(member_number(growth, worst)).text, KERNEL_NAME_WIDTH, worst);
}

static double add_part(BaselineChange *change, const char *title, double before, double after,
                       double noise)
{
    double growth = after - before;
    if (!known(growth) || (before == 0 && after == 0))
        return NAN;
    const char *outcome = growth > 0 ? "worse" : "better";
    json_t *row = change_add_row(change, NO_DEVICE, title, "s", before, after,
                                 fabs(growth) > noise ? outcome : "same");
    member_set_flag(row, "headline", true);
    return growth;
}

static Finding *compare_runs(BaselineChange *change, const ComparedRun *before,
                             const ComparedRun *after)
{
    double then = mean_over_gpus(before, USE_STEADY_SECONDS);
    double now = mean_over_gpus(after, USE_STEADY_SECONDS);
    double noise = fmax(REGRESSION_PROGRAM_GROWTH * then, REGRESSION_PROGRAM_SECONDS);
    double growth = add_part(change, "steady part", then, now, noise), most = 0;
    const char *culprit = NULL;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        double grown = add_part(change, parts[i].title, mean_over_gpus(before, parts[i].key),
                                mean_over_gpus(after, parts[i].key), noise);
        if (grown > most) {
            most = grown;
            culprit = parts[i].title;
        }
    }
    if (!(growth > noise))
        return NULL;

    AUTO_FREE char *why = culprit
                              ? text_format(", with %s more %s", text_seconds(most).text, culprit)
                              : text_copy("");
    Finding *finding =
        diagnosis_find(change->context->diagnosis, CAUSE_REGRESSION, SEVERITY_WARNING, NO_DEVICE,
                       "the steady part takes %.2fx as long as in the baseline%s", now / then, why);
    finding->gain_seconds = growth / after->scale;
    finding_evidence(finding, "It went from %s to %s.", text_seconds(then).text,
                     text_seconds(now).text);
    name_grown_kernel(finding, before, after, noise / 2);
    finding_fix(finding, "Look at what changed in the program, its input or its libraries. `gpuwhy "
                         "check --baseline` tells whether the card changed.");
    return finding;
}

static bool share_a_kernel(const ComparedRun *before, const ComparedRun *after)
{
    json_auto_t *earlier = json_object(), *later = json_object();
    add_kernel_times(earlier, before, 1);
    add_kernel_times(later, after, 1);
    const char *name;
    json_t *seconds;
    json_object_foreach(later, name, seconds)
        if (member_known(earlier, name))
            return true;
    return json_object_size(earlier) == 0 || json_object_size(later) == 0;
}

/* Whichever way the times went, they mean less if the work was not the same. */
static void say_if_other_work(BaselineChange *change, const ComparedRun *before,
                              const ComparedRun *after)
{
    double launches = mean_over_gpus(after, USE_LAUNCHES) / mean_over_gpus(before, USE_LAUNCHES);
    if (!share_a_kernel(before, after))
        insight_say(
            change->insight,
            "The two runs have no top kernel in common, so they may be of different programs.");
    else if (known(launches) && fabs(launches - 1) > REGRESSION_PROGRAM_GROWTH)
        insight_say(change->insight, "It launched %.2fx as many kernels, so its work has changed.",
                    launches);
}

Finding *compare_programs(BaselineChange *change)
{
    ComparedRun before = {change->before->program, 1};
    ComparedRun after = {change->after->program, 1};
    const char *reason = obstacle(&before) ? obstacle(&before) : obstacle(&after);
    if (!reason && (was_cut_short(&before) || was_cut_short(&after))) {
        after.scale = mean_over_gpus(&before, USE_LAUNCHES) / mean_over_gpus(&after, USE_LAUNCHES);
        if (known(after.scale) && after.scale > 0)
            insight_say(change->insight,
                        "A run was not watched to its end, so the times are scaled "
                        "to the baseline's number of launches.");
        else
            reason = "a run was not watched to its end, and has no trace";
    }
    if (!reason) {
        say_if_other_work(change, &before, &after);
        return compare_runs(change, &before, &after);
    }
    diagnosis_not_checked(change->context->diagnosis, CAUSE_REGRESSION, NO_DEVICE, "%s", reason);
    return NULL;
}
