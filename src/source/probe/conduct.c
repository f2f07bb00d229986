#include "source/probe/conduct.h"

/* Far above what any probe needs, first compilation included. */
#define GPU_PROBE_SECONDS 20.0
#define SLOW_PROBE_SECONDS 120.0

static bool takes_part(const Seat *seat, const Indices *devices)
{
    return seat->worker && (!devices || indices_contain(devices, seat->device->index));
}

static bool spares_others(Session *session, const Seat *seat, const Probe *probe)
{
    if (!(probe->flags & PROBE_HEAVY) || !fact_is_true(seat->device->facts, FACT_GENTLE))
        return false;
    report_incident(session->report, INCIDENT_OCCUPIED, seat->device->index, probe->name,
                    "Someone else is using the GPU, so the %s probe was left out.", probe->name)
        ->advice = text_copy("Try again when it is free, or use --force at the others' cost.");
    return true;
}

static void send_probe(Session *session, Seat *seat, const Probe *probe, Effort effort,
                       double seconds)
{
    bool slow = effort == EFFORT_FULL || !text_equal(seat->device->backend, "cuda");
    session_send(session, seat, "probe",
                 json_pack("{sssisf}", "name", probe->name, "effort", effort, "seconds", seconds),
                 seconds + (slow ? SLOW_PROBE_SECONDS : GPU_PROBE_SECONDS));
}

/* Two seats on one card would take each other for another user. */
static bool shares_a_card(const Session *session)
{
    FOR_EACH(seat, session->seats)
        if (fact_known(seat->device->facts, FACT_SAME_AS))
            return true;
    return false;
}

static void conduct(Session *session, const Probe *probe, Effort effort, double seconds,
                    const Indices *devices)
{
    AUTO_FREE char *step = text_format("Measuring: %s", probe->name);
    session_progress(session, step);
    bool in_turn = (probe->flags & PROBE_ALONE) || shares_a_card(session);
    AUTO_INDICES Indices waiting = {0};
    FOR_EACH(seat, session->seats) {
        if (!takes_part(seat, devices) || spares_others(session, seat, probe))
            continue;
        send_probe(session, seat, probe, effort, seconds);
        if (in_turn)
            session_absorb(session, seat, probe->name);
        else
            LIST_ADD(waiting, seat->device->index);
    }
    FOR_EACH(seat, session->seats)
        if (indices_contain(&waiting, seat->device->index))
            session_absorb(session, seat, probe->name);
}

void conduct_probe(Session *session, const Probe *probe, Effort effort, const Indices *devices)
{
    conduct(session, probe, effort, 0, devices);
}

void conduct_sustained(Session *session, double seconds)
{
    /* A load that outlasted --timeout would be lost whole. */
    double fitting = (session->deadline - worker_clock()) * 0.9 - 1;
    if (fitting > 0 && fitting < seconds) {
        seconds = fitting;
        report_incident(session->report, INCIDENT_REDUCED, NO_DEVICE, sustained_probe.name,
                        "--timeout cut the sustained load to %s.", text_seconds(seconds).text);
    }
    conduct(session, &sustained_probe, EFFORT_FULL, seconds, NULL);
}
