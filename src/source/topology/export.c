/* A machine from an hwloc XML export. */
#include "source/topology/topology.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT_LOAD_SECONDS 60.0
#define HOW_TO_EXPORT "`lstopo --whole-io machine.xml`"
#define OPENING "<topology"
#define CLOSING "</topology>"
/* Room for the XML declaration and a comment before the first tag. */
#define HEAD_BYTES 4096

/* What hwloc's plainest parser takes: ASCII with no carriage returns. All that is read from an
 * export is ASCII, so leaving out the other bytes also disposes of a byte-order mark and UTF-16. */
static char *ascii_of(const char *bytes, size_t length)
{
    char *text = alloc_zeroed(length + 1, 1), *next = text;
    for (size_t i = 0; i < length; i++)
        if (bytes[i] == '\n' || bytes[i] == '\t' || (bytes[i] >= ' ' && bytes[i] <= '~'))
            *next++ = bytes[i];
    return text;
}

static void drop_comments(char *text)
{
    char *kept = text;
    for (const char *rest = text, *end; *rest;) {
        if (!text_starts_with(rest, "<!--"))
            *kept++ = *rest++;
        else
            rest = (end = strstr(rest, "-->")) ? end + strlen("-->") : "";
    }
    *kept = '\0';
}

bool topology_recognize_export(const char *bytes, size_t length)
{
    AUTO_FREE char *head = ascii_of(bytes, length < HEAD_BYTES ? length : HEAD_BYTES);
    return head[strspn(head, " \t\n")] != '{' &&
           (strstr(head, OPENING) || strstr(head, "<!DOCTYPE topology"));
}

static char *prepared_xml(const char *name, const char *bytes, size_t length, Error *error)
{
    AUTO_FREE char *text = ascii_of(bytes, length);
    drop_comments(text);
    const char *start = strstr(text, OPENING), *end = start ? strstr(start, CLOSING) : NULL;
    if (!end) {
        fail(error, "%s is an hwloc export that was cut short: it has no " CLOSING ".", name);
        return NULL;
    }
    const char *versioned = OPENING " version=\"";
    long version =
        text_starts_with(start, versioned) ? strtol(start + strlen(versioned), NULL, 10) : 1;
    unsigned readable = hwloc_get_api_version() >> 16;
    if (version > readable) {
        fail(error,
             "%s is in version %ld of hwloc's XML format, and the hwloc installed here reads up to "
             "version %u. Export it again with `lstopo --whole-io --of v2xml machine.xml`.",
             name, version, readable);
        return NULL;
    }
    return text_format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n%.*s" CLOSING "\n",
                       (int)(end - start), start);
}

/* NVIDIA's come first, along the bus, which gives them nvidia-smi's indices. */
static int compare_gpus(const void *a, const void *b)
{
    const json_t *left = *(json_t *const *)a, *right = *(json_t *const *)b;
    int by_vendor = text_equal(fact_text(right, FACT_VENDOR), "nvidia") -
                    text_equal(fact_text(left, FACT_VENDOR), "nvidia");
    return by_vendor ? by_vendor
                     : strcmp(member_text(left, "bus_id"), member_text(right, "bus_id"));
}

static void add_devices(Report *report, const char *name, json_t *graph, Error *error)
{
    LIST(json_t *) gpus = {0};
    size_t position;
    json_t *node;
    json_array_foreach(json_object_get(graph, "nodes"), position, node)
        if (text_equal(member_text(node, "kind"), "gpu") && member_text(node, "bus_id"))
            LIST_ADD(gpus, node);
    if (gpus.count == 0)
        fail(error, "%s lists no GPU. If the machine has one, export it with " HOW_TO_EXPORT ".",
             name);
    else if (gpus.count > REPORT_MAX_DEVICES)
        fail(error, "%s lists %zu GPUs; the limit is %d.", name, gpus.count, REPORT_MAX_DEVICES);
    else
        qsort(gpus.items, gpus.count, sizeof(json_t *), compare_gpus);

    for (size_t i = 0; i < gpus.count && !failed(error); i++) {
        const json_t *gpu = gpus.items[i];
        Device *device = report_add_device(report, (int)i, member_text(gpu, "name"));
        device->bus_id = bus_id_normalize(member_text(gpu, "bus_id"));
        device->uuid = text_copy(member_text(gpu, "uuid"));
        fact_set_text(device->facts, FACT_VENDOR, fact_text(gpu, FACT_VENDOR));
        fact_set_text(device->facts, FACT_PCI_ID, fact_text(gpu, FACT_PCI_ID));
    }
    free(gpus.items);
}

Report *topology_load_export(const char *name, const char *bytes, size_t length, Error *error)
{
    AUTO_FREE char *xml = prepared_xml(name, bytes, length, error);
    if (!xml)
        return NULL;
    Worker *worker = worker_start();
    AUTO_REPLY Reply reply =
        worker_ask(worker, "topology", json_pack("{ss}", "xml", xml), EXPORT_LOAD_SECONDS);
    worker_stop(worker);
    if (!reply.body) {
        fail(error,
             "%s is not an export that hwloc can load; it may be damaged. Make a new one "
             "with " HOW_TO_EXPORT ". %s",
             name, reply.trouble.error.message);
        return NULL;
    }
    Report *report = report_new("topo");
    text_assign(&report->host_name, member_text(reply.body, "host_name"));
    json_object_del(reply.body, "host_name");
    add_devices(report, name, reply.body, error);
    member_set(report_section(report, TOPOLOGY_SECTION), "graph", json_incref(reply.body));
    if (!failed(error))
        return report;
    report_free(report);
    return NULL;
}
