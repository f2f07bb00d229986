/* Asking a worker for this machine's graph. */
#include "source/topology/topology.h"

/* hwloc takes well under a second unless a device does not answer. */
#define HWLOC_SECONDS 20.0

void topology_survey(Session *session)
{
    double left = session->deadline - worker_clock();
    session_progress(session, "Reading the topology");
    Worker *worker = worker_start();
    AUTO_REPLY Reply reply =
        worker_ask(worker, "topology", json_object(), fmax(0, fmin(left, HWLOC_SECONDS)));
    worker_stop(worker);
    json_t *section = report_section(session->report, TOPOLOGY_SECTION);
    /* Trouble in hwloc says nothing about a GPU, so it is no incident. */
    if (reply.body)
        member_set(section, "graph", json_incref(reply.body));
    else
        member_set_text(member_object(section, FACT_REASONS), "graph", reply.trouble.error.message);
}
