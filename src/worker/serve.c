#include "worker/serve.h"

#include "model/json.h"
#include "worker/channel.h"

#include <fcntl.h>
#include <stdlib.h>

Report *request_report(const json_t *json, Trouble *trouble)
{
    Error error = {0};
    Report *report = report_from_json(json, &error);
    if (!report)
        trouble_set(trouble, INCIDENT_CRASH, NULL, "A worker could not read its request. %s",
                    error.message);
    return report;
}

Report *worker_new_part(const WorkerState *worker)
{
    Report *part = report_new(NULL);
    report_add_device(part, worker->report->devices.items[0]->index, NULL);
    return part;
}

json_t *worker_part_to_json(const Report *part)
{
    Report view = *part;
    view.measurements.items = NULL;
    view.measurements.count = 0;
    FOR_EACH(measurement, part->measurements)
        if (known(measurement->value) || measurement->points.count > 0 || measurement->matrix)
            LIST_ADD(view.measurements, measurement);
    json_t *json = report_to_json(&view);
    free(view.measurements.items);
    return json;
}

void worker_send_partial(WorkerState *worker, const Report *part)
{
    if (!worker->connected || !channel_has_room(WORKER_SOCKET))
        return;
    json_auto_t *message = json_pack("{so}", "partial", worker_part_to_json(part));
    worker->connected = channel_send(WORKER_SOCKET, message, INFINITY) == CHANNEL_OK;
    worker->last_partial = clock_seconds();
}

json_t *worker_finish_part(WorkerState *worker, const Report *part)
{
    facts_merge(worker->report->devices.items[0]->facts, part->devices.items[0]->facts);
    return worker_part_to_json(part);
}

static json_t *answer(WorkerState *worker, const WorkerRequest *request, const json_t *message)
{
    Trouble trouble = {0};
    json_auto_t *body = NULL;
    while (request->name && !text_equal(request->name, member_text(message, "request")))
        request++;
    if (request->serve)
        body = request->serve(worker, json_object_get(message, "arguments"), &trouble);
    else
        trouble_set(&trouble, INCIDENT_UNAVAILABLE, NULL, "The worker does not know the request.");

    if (worker->gpu) {
        if (!troubled(&trouble))
            trouble = worker->gpu->trouble;
        worker->gpu->trouble = (Trouble){0};
    }
    if (troubled(&trouble))
        return json_pack("{so}", "trouble", trouble_to_json(&trouble));
    return json_pack("{so}", "body", body ? json_incref(body) : json_object());
}

int worker_serve(const WorkerRequest *requests)
{
    /* A compiler that a driver starts must not keep the socket open after a crash. */
    if (fcntl(WORKER_SOCKET, F_SETFD, FD_CLOEXEC) != 0)
        return EXIT_FAILURE;
    /* The parent kills the worker when it is done, which frees everything the driver holds. */
    static WorkerState worker = {.connected = true};
    AUTO_TEXT Text line = {0};
    for (;;) {
        json_auto_t *message = NULL;
        if (channel_receive(WORKER_SOCKET, &line, &message, INFINITY) != CHANNEL_OK)
            return EXIT_SUCCESS;
        worker.last_partial = clock_seconds();
        json_auto_t *reply = answer(&worker, requests, message);
        if (channel_send(WORKER_SOCKET, reply, INFINITY) != CHANNEL_OK)
            return EXIT_FAILURE;
    }
}
