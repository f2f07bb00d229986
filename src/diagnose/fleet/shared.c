/* What the machines' own reports found, stated once for all that share it. */
#include "diagnose/fleet/rules.h"

#include <stdlib.h>

typedef struct {
    Strings hosts;
    Indices devices;
    const Server *last;
    const json_t *first_devices;
    bool devices_differ;
} Holders;

static void add_holder(Holders *holders, const Server *server, const json_t *devices)
{
    if (holders->last != server)
        strings_add(&holders->hosts, server->label);
    if (!holders->last)
        holders->first_devices = devices;
    holders->last = server;
    holders->devices_differ |= !json_equal((json_t *)devices, (json_t *)holders->first_devices);
    for (size_t i = 0; i < json_array_size(devices); i++) {
        double index = value_to_number(json_array_get(devices, i));
        if (index >= 0 && index < 1e9 && holders->devices.count < REPORT_MAX_DEVICES)
            indices_add_once(&holders->devices, (int)index);
    }
}

static Severity severity_of(const json_t *type)
{
    const char *name = member_text(type, "severity");
    if (text_equal(name, severity_name(SEVERITY_FAULT)))
        return SEVERITY_FAULT;
    return text_equal(name, severity_name(SEVERITY_NOTE)) ? SEVERITY_NOTE : SEVERITY_WARNING;
}

static void add_texts(Strings *strings, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)))
            strings_add(strings, json_string_value(json_array_get(list, i)));
}

static void add_causes(Causes *causes, const json_t *ids)
{
    for (size_t i = 0; i < json_array_size(ids); i++) {
        CauseId cause = cause_named(json_string_value(json_array_get(ids, i)));
        if (cause)
            causes_add_once(causes, cause);
    }
}

static void state_once(const Fleet *fleet, const json_t *type, Holders *holders,
                       Diagnosis *diagnosis)
{
    const char *id = member_text(type, "cause"), *summary = member_text(type, "summary");
    CauseId cause = cause_named(id);
    size_t example = (size_t)member_int(type, "machine", -1);
    const Server *source = example < fleet->server_count ? &fleet->servers[example] : NULL;
    bool speaks_for_all = holders->hosts.count == 1 && source == holders->last;
    AUTO_FREE char *lead = speaks_for_all || !source
                               ? text_copy("")
                               : text_format("on %s%s, for one, ", source->label,
                                             source->superseded ? " earlier" : "");
    Finding *finding = diagnosis_find(diagnosis, cause, severity_of(type), NO_DEVICE, "%s%s", lead,
                                      summary ? summary : id);
    if (!cause)
        finding->unlisted_cause = text_copy(id);
    finding->ignored = member_is_true(type, "ignored");
    finding->hosts = holders->hosts;
    finding->devices = holders->devices;
    indices_sort(&finding->devices);
    add_causes(&finding->caused_by, json_object_get(type, "caused_by"));
    if (holders->hosts.count > 1) {
        AUTO_FREE char *gpus = indices_describe(&finding->devices);
        bool same_gpus = *gpus && !holders->devices_differ;
        finding_evidence(finding, "%s of %s servers have this%s%s.",
                         counted(holders->hosts.count).text, counted(fleet->current_count).text,
                         same_gpus ? ", each on " : "", same_gpus ? gpus : "");
    }
    add_texts(&finding->evidence, json_object_get(type, "evidence"));
    finding->fix = text_copy(member_text(type, "fix"));
}

void state_shared_findings(const Fleet *fleet, Diagnosis *diagnosis)
{
    const json_t *types = json_object_get(fleet->section, "finding_types");
    AUTO_FREE Holders *holders = alloc_zeroed(json_array_size(types), sizeof *holders);
    for (size_t i = 0; i < fleet->server_count; i++) {
        const Server *server = &fleet->servers[i];
        const json_t *findings = json_object_get(server->json, "findings");
        for (size_t j = 0; !server->superseded && j < json_array_size(findings); j++) {
            const json_t *finding = json_array_get(findings, j);
            if (fleet_finding_type(fleet, finding))
                add_holder(&holders[member_int(finding, "type", 0)], server,
                           json_object_get(finding, "devices"));
        }
    }
    for (size_t i = 0; i < json_array_size(types); i++)
        if (holders[i].last)
            state_once(fleet, json_array_get(types, i), &holders[i], diagnosis);
}
