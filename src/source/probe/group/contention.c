/* The contention probe: every GPU reads the others, alone, all together and one after another. */
#include "source/probe/group/gpu_group.h"

#include <stdlib.h>

#define QUICK_JOB_SECONDS 6e-3
#define FULL_JOB_SECONDS 30e-3
#define QUICK_REPEATS 3
#define FULL_REPEATS 5
#define TRIAL_BYTES (32 * MIB)
#define MOST_BYTES (128 * GIB)
/* A start this late, as a share of the job, would let the others run alone for too long. */
#define LATENESS_ALLOWED 0.15
#define ATTEMPTS_FOR_EACH_REPEAT 3

typedef struct {
    const GroupGpu *member;
    Indices owners; /* the GPUs that it reads */
    double alone;   /* seconds for the job at hand */
} PeerReader;

typedef struct {
    const GpuGroup *group;
    LIST(PeerReader) readers;
    size_t buffer_bytes, bytes; /* the job: `bytes` from each owner, round and round a buffer */
    bool fits_l2, uncached;
    bool broken; /* by an incident */
} ContentionJob;

/* In seconds; NAN if the readers did not start on time. */
typedef struct {
    double total; /* from the first start to the last end */
    double each;  /* the slowest reader's own time */
} ContentionTimes;

static json_t *request_for(const ContentionJob *job, const PeerReader *reader, double start)
{
    json_t *request = json_object();
    FOR_EACH(owner, reader->owners)
        member_append(request, "peers", json_integer(owner));
    member_set_number(request, "buffer_bytes", job->buffer_bytes);
    member_set_number(request, "bytes", job->bytes);
    member_set_flag(request, "uncached", job->uncached);
    member_set_number(request, "start", start);
    return request;
}

/* Staggered, a reader starts when the one before it would end if alone. */
static ContentionTimes run_once(ContentionJob *job, const PeerReader *readers, size_t count,
                                bool staggered)
{
    const GpuGroup *group = job->group;
    AUTO_FREE double *starts = alloc_zeroed(count, sizeof *starts);
    /* Each worker loads its kernel before the start. */
    double start = group_start_time(count) + 1e-3;
    for (size_t i = 0; i < count; i++) {
        starts[i] = start;
        group_send(group, readers[i].member, "gather", request_for(job, &readers[i], start));
        start += staggered ? readers[i].alone : 0;
    }
    double first = INFINITY, last = -INFINITY, each = 0, lateness = 0;
    for (size_t i = 0; i < count; i++) {
        int index = readers[i].member->index;
        json_auto_t *reply = group_receive(group, readers[i].member);
        bool wrong = member_number(reply, "wrong") > 0;
        if (wrong)
            group_wrong_data(group, index, "GPU %d read wrong data from the other GPUs.", index);
        job->broken |= !reply || wrong;
        first = fmin(first, member_number(reply, "began"));
        last = fmax(last, member_number(reply, "ended"));
        each = fmax(each, member_number(reply, "seconds"));
        lateness = fmax(lateness, member_number(reply, "began") - starts[i]);
    }
    if (job->broken || (count > 1 && lateness > LATENESS_ALLOWED * each))
        return (ContentionTimes){NAN, NAN};
    return (ContentionTimes){last - first, each};
}

static ContentionTimes run_repeatedly(ContentionJob *job, const PeerReader *readers, size_t count,
                                      bool staggered)
{
    size_t wanted = job->group->effort == EFFORT_FULL ? FULL_REPEATS : QUICK_REPEATS, taken = 0;
    double totals[FULL_REPEATS], eaches[FULL_REPEATS];
    for (size_t i = 0; i < ATTEMPTS_FOR_EACH_REPEAT * wanted && taken < wanted && !job->broken;
         i++) {
        ContentionTimes times = run_once(job, readers, count, staggered);
        totals[taken] = times.total;
        eaches[taken] = times.each;
        taken += known(times.total);
    }
    return (ContentionTimes){numbers_median(totals, taken), numbers_median(eaches, taken)};
}

static void record(const ContentionJob *job, const char *schedule, ContentionTimes times)
{
    Report *report = job->group->session->report;
    if (job->broken)
        return;
    if (!known(times.total)) {
        report_incident(report, INCIDENT_UNAVAILABLE, NO_DEVICE, job->group->step,
                        "The GPUs could not be made to read %s. Each worker needs a free CPU.",
                        schedule);
        return;
    }
    Measurement *time =
        report_measure(report, FIGURE_CONTENTION_TIME, NO_DEVICE, times.total * 1e3);
    member_set_text(time->params, "schedule", schedule);
    member_set_text(time->params, "buffer", job->fits_l2 ? "fits-l2" : "large");
    member_set_text(time->params, "loads", job->uncached ? "uncached" : "cached");
    member_set_number(time->details, "each_ms", times.each * 1e3);
    member_set_number(time->details, "buffer_bytes", job->buffer_bytes);
    member_set_number(time->details, "bytes_from_each", job->bytes);
    FOR_EACH(reader, job->readers) {
        LIST_ADD(time->devices, reader.member->index);
        FOR_EACH(owner, reader.owners)
            member_append(time->details, "reads", json_pack("[ii]", reader.member->index, owner));
    }
}

static void measure(ContentionJob *job)
{
    PeerReader *readers = job->readers.items;
    size_t count = job->readers.count;
    ContentionTimes slowest = {0};
    for (size_t i = 0; i < count; i++) {
        ContentionTimes alone = run_repeatedly(job, &readers[i], 1, false);
        readers[i].alone = alone.total;
        slowest =
            (ContentionTimes){fmax(slowest.total, alone.total), fmax(slowest.each, alone.each)};
    }
    record(job, "alone", slowest);
    record(job, "together", run_repeatedly(job, readers, count, false));
    record(job, "staggered", run_repeatedly(job, readers, count, true));
}

/* Sizes the job so that the slowest reader takes the time that the effort allows. */
static void calibrate(ContentionJob *job)
{
    job->buffer_bytes = job->group->bytes;
    job->bytes = TRIAL_BYTES;
    double slowest = 0;
    for (size_t i = 0; i < job->readers.count && !job->broken; i++)
        slowest = fmax(slowest, run_once(job, &job->readers.items[i], 1, false).each);
    double seconds = job->group->effort == EFFORT_FULL ? FULL_JOB_SECONDS : QUICK_JOB_SECONDS;
    job->bytes = (size_t)ceil(fmin(TRIAL_BYTES * seconds / slowest, MOST_BYTES) / MIB) * MIB;
}

/* A power of two that leaves most of every reader's L2 free even if it keeps all its owners' data,
 * or 0 if an L2's size is unknown. */
static size_t size_within_l2(const ContentionJob *job)
{
    size_t bytes = job->group->bytes;
    FOR_EACH(reader, job->readers) {
        double l2 = fact_number(reader.member->gpu->device->facts, FACT_L2_BYTES);
        if (!known(l2))
            return 0;
        while (bytes > PEER_GRAIN && 2.0 * bytes * reader.owners.count > l2)
            bytes /= 2;
    }
    return bytes;
}

/* Each reads every GPU that it has access to, up to the nearest few on either side. */
static bool choose_readers(ContentionJob *job)
{
    const GpuGroup *group = job->group;
    size_t count = group->members.count;
    Mappings mappings = {0};
    for (size_t i = 0; i < count; i++) {
        PeerReader reader = {.member = group->members.items[i]};
        for (size_t ahead = 1; ahead < count; ahead++) {
            const GroupGpu *owner = group->members.items[(i + ahead) % count];
            bool near = ahead <= PEER_MAX_MAPPED / 2 || count - ahead <= PEER_MAX_MAPPED / 2;
            if (near && have_peer_access(reader.member, owner)) {
                LIST_ADD(reader.owners, owner->index);
                LIST_ADD(mappings, (Mapping){reader.member, owner, false, false});
            }
        }
        if (reader.owners.count > 0)
            LIST_ADD(job->readers, reader);
    }
    if (group->members.count > 0 && mappings.count == 0)
        report_incident(group->session->report, INCIDENT_UNAVAILABLE, NO_DEVICE, job->group->step,
                        "No GPU can read another's memory, since none has peer access.");
    bool ready = mappings.count > 0 && group_map(group, &mappings);
    free(mappings.items);
    return ready;
}

static void measure_group(Session *session, Effort effort)
{
    AUTO_GROUP GpuGroup group = group_form(session, effort, PROBE_CONTENTION, true);
    ContentionJob job = {.group = &group};
    if (choose_readers(&job)) {
        calibrate(&job);
        size_t small = size_within_l2(&job);
        int variants = effort != EFFORT_FULL ? 1 : small ? 4 : 2;
        for (int variant = 0; variant < variants && !job.broken; variant++) {
            job.uncached = variant % 2 == 1;
            job.fits_l2 = variant >= 2;
            job.buffer_bytes = job.fits_l2 ? small : group.bytes;
            measure(&job);
        }
    }
    FOR_EACH(reader, job.readers)
        indices_clear(&reader.owners);
    free(job.readers.items);
}

const ProbeCode contention_probe = {.measure_group = measure_group};
