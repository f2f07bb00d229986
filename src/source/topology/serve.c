/* The worker's side of the "topology" request. hwloc can crash on a damaged export and hang on a
 * sick device, so it never runs in the parent. */
#include "source/requests.h"
#include "source/topology/hwloc_graph.h"

#include <errno.h>
#include <string.h>

static bool choose_source(hwloc_topology_t topology, const char *xml)
{
    /* These would start vendor drivers, or visit every CPU, for nothing that is needed here. */
    static const char *const unwanted[] = {"cuda", "nvml", "opencl", "levelzero", "gl", "x86"};
    if (xml)
        return hwloc_topology_set_xmlbuffer(topology, xml, (int)strlen(xml) + 1) == 0;
    /* It fails for a component that this hwloc lacks, which is as good. */
    for (size_t i = 0; i < COUNT_OF(unwanted); i++)
        (void)hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                            unwanted[i]);
    return true;
}

json_t *serve_topology(__attribute__((unused)) WorkerState *worker, const json_t *arguments,
                       Trouble *trouble)
{
    const char *xml = member_text(arguments, "xml");
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0) {
        trouble_set(trouble, INCIDENT_UNAVAILABLE, NULL, "hwloc did not start: %s.",
                    strerror(errno));
        return NULL;
    }
    json_t *graph = NULL;
    /* A container's CPUs may be on one socket while its GPUs are on both. */
    if (hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) == 0 &&
        hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL) == 0 &&
        choose_source(topology, xml) && hwloc_topology_load(topology) == 0) {
        graph = graph_from_hwloc(topology);
        member_set_text(graph, "source", xml ? "hwloc-xml" : "live");
        if (xml)
            member_set_text(graph, "host_name",
                            hwloc_obj_get_info_by_name(hwloc_get_root_obj(topology), "HostName"));
    } else {
        trouble_set(trouble, INCIDENT_UNAVAILABLE, NULL, "hwloc could not read the topology: %s.",
                    strerror(errno));
    }
    hwloc_topology_destroy(topology);
    return graph;
}
