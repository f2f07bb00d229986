#include "source/probe/group/team.h"

#include "source/topology/topology.h"

#include <stdlib.h>

/* Building the kernels can take seconds; everything after it takes milliseconds. */
#define PREPARE_SECONDS 20.0
#define REQUEST_SECONDS (PEER_PATIENCE_SECONDS + 3.0)
#define FULL_REQUEST_SECONDS 30.0

bool member_present(const Member *member)
{
    return member->seat->worker != NULL;
}

static bool reaches(const Member *from, const Member *to)
{
    const json_t *flag = json_array_get(json_object_get(from->offer, "reaches"), to->position);
    return json_is_true(flag);
}

bool members_have_access(const Member *a, const Member *b)
{
    return reaches(a, b) && reaches(b, a);
}

static int card_of(const Member *member)
{
    return fact_int(member->seat->device->facts, FACT_SAME_AS, member->index);
}

bool members_share_card(const Member *a, const Member *b)
{
    return card_of(a) == card_of(b);
}

Member *team_member(const Team *team, int index)
{
    return team->members.items[indices_find(&team->devices, index)];
}

void team_send(const Team *team, const Member *member, const char *action, json_t *arguments)
{
    double seconds = text_equal(action, "prepare") ? PREPARE_SECONDS
                     : team->effort == EFFORT_FULL ? FULL_REQUEST_SECONDS
                                                   : REQUEST_SECONDS;
    member_set_text(arguments, "action", action);
    session_send(team->session, member->seat, PEER_REQUEST, arguments, seconds);
}

json_t *team_receive(const Team *team, const Member *member)
{
    return member_present(member) ? session_receive(team->session, member->seat, team->step) : NULL;
}

double team_start_time(size_t count)
{
    return worker_clock() + 0.5e-3 + count * 0.1e-3;
}

static const char *reason_to_leave_out(const Device *device, bool with_peers)
{
    if (fact_is_true(device->facts, FACT_GENTLE))
        return "others are using this GPU (--force includes it)";
    if (device->parent)
        return "a MIG slice shares no memory with other GPUs and has no link of its own";
    if (with_peers && !text_equal(device->backend, "cuda"))
        return "OpenCL gives one GPU no access to another's memory";
    return NULL;
}

static void invite(Team *team, bool with_peers)
{
    FOR_EACH(seat, team->session->seats) {
        if (!seat->worker)
            continue;
        const char *reason = reason_to_leave_out(seat->device, with_peers);
        if (reason) {
            report_incident(team->session->report, INCIDENT_UNAVAILABLE, seat->device->index,
                            team->step, "Left out of the probes between GPUs: %s.", reason);
            continue;
        }
        Member *member = alloc_zeroed(1, sizeof *member);
        *member = (Member){seat, seat->device->index, team->members.count, NULL};
        LIST_ADD(team->members, member);
    }
}

static void prepare(Team *team, bool with_peers)
{
    bool full = team->effort == EFFORT_FULL;
    /* Sources must exceed any L2, and a ring's steps must be long beside a launch. */
    team->bytes = !with_peers ? 256 * MIB : full ? GIB : 512 * MIB;
    team->mailbox_bytes = full ? 128 * MIB : 32 * MIB;
    json_auto_t *request = json_pack("{sIsI}", "bytes", (json_int_t)team->bytes, "mailbox_bytes",
                                     (json_int_t)team->mailbox_bytes);
    FOR_EACH(member, team->members)
        if (with_peers)
            member_append(request, "ordinals",
                          json_integer(fact_int(member->seat->device->facts, FACT_ORDINAL, -1)));
    FOR_EACH(member, team->members)
        team_send(team, member, "prepare", json_copy(request));

    size_t kept = 0;
    FOR_EACH(member, team->members) {
        member->offer = team_receive(team, member);
        if (!member->offer) {
            team_send(team, member, "release", json_object());
            json_decref(team_receive(team, member));
            free(member);
            continue;
        }
        team->bytes = (size_t)fmin(team->bytes, member_number(member->offer, "bytes"));
        team->mailbox_bytes =
            (size_t)fmin(team->mailbox_bytes, member_number(member->offer, "mailbox_bytes"));
        team->members.items[kept++] = member;
        LIST_ADD(team->devices, member->index);
    }
    team->members.count = kept;
    FOR_EACH(a, team->members)
        FOR_EACH(b, team->members)
            team->take_turns |= a != b && members_share_card(a, b);
}

Team team_gather(Session *session, Effort effort, const char *step, bool with_peers)
{
    if (!json_object_get(session->report->sections, TOPOLOGY_SECTION))
        topology_survey(session);
    AUTO_FREE char *doing = text_format("Measuring: %s", step);
    session_progress(session, doing);
    Team team = {.session = session, .effort = effort, .step = step};
    invite(&team, with_peers);
    if (team.members.count >= 2)
        prepare(&team, with_peers);
    if (team.members.count < 2)
        team_dismiss(&team);
    else
        team.graph = graph_of(session->report);
    return team;
}

static void ask_prepared(const Team *team, const char *action)
{
    FOR_EACH(member, team->members)
        if (member->offer)
            team_send(team, member, action, json_object());
    FOR_EACH(member, team->members)
        if (member->offer)
            json_decref(team_receive(team, member));
}

void team_dismiss(Team *team)
{
    /* Memory may be freed only once nobody has it mapped. */
    ask_prepared(team, "link");
    ask_prepared(team, "release");
    FOR_EACH(member, team->members) {
        json_decref(member->offer);
        free(member);
    }
    free(team->members.items);
    indices_clear(&team->devices);
    if (team->graph)
        graph_free(team->graph);
    *team = (Team){0};
}

static json_t *describe_peer(const Mapping *mapping)
{
    json_t *offer = mapping->peer->offer;
    if (mapping->staged)
        return json_pack("{sisO}", "index", mapping->peer->index, "mailbox",
                         json_object_get(offer, "mailbox"));
    return json_pack("{sisOsO}", "index", mapping->peer->index, "bytes",
                     json_object_get(offer, "bytes"), "handle", json_object_get(offer, "handle"));
}

bool team_map(const Team *team, Mappings *mappings)
{
    LIST(const Member *) asked = {0};
    FOR_EACH(member, team->members) {
        json_auto_t *request = json_object();
        FOR_EACH(mapping, *mappings)
            if (mapping.member == member && member_present(mapping.peer))
                member_append(request, "peers", describe_peer(&mapping));
        if (member_known(request, "peers")) {
            team_send(team, member, "link", json_incref(request));
            LIST_ADD(asked, member);
        }
    }
    size_t made = 0;
    FOR_EACH(member, asked) {
        json_auto_t *reply = team_receive(team, member);
        for (size_t i = 0; reply && i < mappings->count; i++) {
            Mapping *mapping = &mappings->items[i];
            if (mapping->member == member && member_present(mapping->peer)) {
                mapping->made = true;
                made++;
            }
        }
    }
    free(asked.items);
    return made == mappings->count;
}

void team_wrong_data(const Team *team, int device, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    Report *part = report_new(team->step);
    report_incident(part, INCIDENT_WRONG_DATA, device, team->step, "%s", message)->advice =
        text_copy("Trust no job that uses several GPUs here; NCCL_P2P_DISABLE=1 keeps NCCL off the "
                  "direct paths. An IOMMU or ACS on the PCIe bridges is a common cause, and so is "
                  "a driver that offers peer access which the cards lack.");
    report_absorb(team->session->report, part);
}
