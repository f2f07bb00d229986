#include "source/program/pinned_copies.h"

#include "source/probe/dispatch.h"

static bool is_pinned_rate(const Measurement *measurement)
{
    return (measurement->figure == FIGURE_HOST_TO_DEVICE ||
            measurement->figure == FIGURE_HOST_FROM_DEVICE) &&
           json_object_size(measurement->params) == 0;
}

/* In a report of its own, since opening a GPU replaces facts that here describe the run. */
void pinned_copies_measure(Report *report, SessionPlan plan, const Indices *gpus)
{
    AUTO_TEXT Text list = {0};
    FOR_EACH(index, *gpus)
        text_add(&list, "%s%d", list.length ? "," : "", index);
    AUTO_REPORT Report *probed = report_new("run");
    plan.devices = text_view(&list);
    Session *session = gpus->count ? session_start(probed, &plan, &(Error){0}) : NULL;
    if (!session)
        return;
    session_open(session);
    probe_dispatch(session, PROBE_COPIES, EFFORT_QUICK, NULL);
    session_end(session);
    size_t kept = 0;
    FOR_EACH(measurement, probed->measurements)
        if (is_pinned_rate(measurement))
            LIST_ADD(report->measurements, measurement);
        else
            probed->measurements.items[kept++] = measurement;
    probed->measurements.count = kept;
}
