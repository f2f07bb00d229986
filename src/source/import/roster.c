#include "source/import/roster.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The better a sighting is identified, the earlier it is seated, so that the result does not
 * depend on the order of the outputs. */
typedef enum {
    TURN_SAVED,
    TURN_INDEX_AND_BUS,
    TURN_INDEX_AND_UUID,
    TURN_ORDINAL_AND_BUS,
    TURN_BUS_OR_UUID,
    TURN_NAME,
    TURN_NUMBER,
    TURN_MENTIONED,
    TURN_COUNT,
} Turn;

typedef struct {
    const Output *output;
    Sighting *gpu;
    int number; /* its own, or what CUDA_VISIBLE_DEVICES makes of it */
} Arrival;

static Turn turn_of(const Output *output, const Sighting *gpu)
{
    if (output->saved)
        return TURN_SAVED;
    if (gpu->mentioned)
        return TURN_MENTIONED;
    if (gpu->numbering == NUMBERED_BY_SMI && (gpu->bus_id || gpu->uuid))
        return gpu->bus_id ? TURN_INDEX_AND_BUS : TURN_INDEX_AND_UUID;
    if (gpu->bus_id || gpu->uuid)
        return gpu->numbering == NUMBERED_BY_CUDA ? TURN_ORDINAL_AND_BUS : TURN_BUS_OR_UUID;
    return gpu->name ? TURN_NAME : TURN_NUMBER;
}

static Word key_of(const char *kind, int number)
{
    Word key;
    snprintf(key.text, sizeof key.text, "%s %d", kind, number);
    return key;
}

static Member *look_up(const Roster *roster, const char *key)
{
    int position = key ? member_int(roster->positions, key, NO_NUMBER) : NO_NUMBER;
    return position == NO_NUMBER ? NULL : roster->members.items[position];
}

static void enter(Roster *roster, const char *key, const Member *member)
{
    if (key && !member_known(roster->positions, key))
        json_object_set_new_nocheck(roster->positions, key, json_integer(member->position));
}

static bool differ(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

static bool can_be(const Member *member, const Arrival *arrival)
{
    if (!member)
        return false;
    const Sighting *seen = member->seen, *gpu = arrival->gpu;
    int bus = gpu->bus_number, seen_bus = seen->bus_number;
    /* One output lists a GPU once, unless it gathers several readings of the state. */
    bool listed_twice = member->last_output == arrival->output &&
                        (arrival->output->count <= 1 || gpu->numbering == NUMBERED_BY_SMI) &&
                        member->last_number != gpu->number;
    return !listed_twice && !differ(seen->bus_id, gpu->bus_id) && !differ(seen->uuid, gpu->uuid) &&
           (bus == NO_NUMBER || seen_bus == NO_NUMBER || bus == seen_bus) &&
           sighting_names_agree(seen, gpu);
}

static Member *find_by_identity(const Roster *roster, const Arrival *arrival)
{
    const Sighting *gpu = arrival->gpu;
    Member *by_uuid = look_up(roster, gpu->uuid), *by_bus = look_up(roster, gpu->bus_id);
    if (can_be(by_uuid, arrival))
        return by_uuid;
    if (can_be(by_bus, arrival))
        return by_bus;
    /* Two machines in one paste may share a bus id, and a virtual machine has one bus for all. */
    Member *match = NULL;
    for (size_t i = 0; (by_bus || gpu->bus_number != NO_NUMBER) && i < roster->members.count; i++) {
        Member *member = roster->members.items[i];
        if (member->seen->bus_number != gpu->bus_number || !can_be(member, arrival))
            continue;
        if (match)
            return NULL;
        match = member;
    }
    return match;
}

static Member *find_by_number(const Roster *roster, const Arrival *arrival)
{
    const Sighting *gpu = arrival->gpu;
    if (gpu->numbering == NUMBERED_BY_NOBODY) {
        Member *only = roster->members.count == 1 ? roster->members.items[0] : NULL;
        return arrival->output->gpus.count == 1 && can_be(only, arrival) ? only : NULL;
    }
    bool cuda = gpu->numbering == NUMBERED_BY_CUDA;
    Member *by_ordinal = cuda ? look_up(roster, key_of("ordinal", arrival->number).text) : NULL;
    if (can_be(by_ordinal, arrival))
        return by_ordinal;
    Member *by_index = look_up(roster, key_of("index", arrival->number).text);
    if (can_be(by_index, arrival))
        return by_index;
    /* CUDA puts the fastest card first, so among mixed cards the name says more than the number. */
    if (by_index && gpu->name && !gpu->bus_id && !gpu->uuid)
        FOR_EACH(member, roster->members)
            if (member->seen->name && !member->seen->chip_name && can_be(member, arrival) &&
                (cuda || !member->index_seen))
                return member;
    return NULL;
}

static Member *admit(Roster *roster, const Arrival *arrival)
{
    Member *member = alloc_zeroed(1, sizeof *member);
    int index = arrival->number;
    member->index_seen = index != NO_NUMBER && !look_up(roster, key_of("index", index).text);
    if (!member->index_seen)
        for (index = 0; look_up(roster, key_of("index", index).text);)
            index++;
    member->index_seen &= arrival->gpu->numbering != NUMBERED_BY_POSITION;
    member->index = index;
    member->first_format = arrival->output->format;
    member->position = (int)roster->members.count;
    member->seen = sighting_new(NUMBERED_BY_SMI, index);
    LIST_ADD(roster->members, member);
    enter(roster, key_of("index", index).text, member);
    return member;
}

/* What gpuwhy read under its own load is not replaced by a paste from another moment. */
static void yield_to_saved(const Member *member, Sighting *gpu)
{
    const char *name;
    json_t *value;
    json_object_foreach(member->saved_facts, name, value)
        json_object_del(gpu->facts, name);
    fact_remove(gpu->facts, FACT_UTILIZATION);
}

static void absorb_paste(Member *member, Sighting *gpu, Origin origin)
{
    Facts *facts = member->seen->facts;
    if (member->saved_facts)
        yield_to_saved(member, gpu);
    sighting_absorb(member->seen, gpu);
    const char *name;
    json_t *value;
    json_object_foreach(gpu->facts, name, value)
        if (member_is_fact(name))
            fact_set_origin_named(facts, name, origin);
    /* The throttle reasons of all inputs are pooled, and the paste answers for those it adds. */
    bool saved = fact_known(member->saved_facts, FACT_THROTTLE);
    const json_t *shares = fact_get(member->saved_facts, FACT_THROTTLE);
    for (int reason = 0; reason < THROTTLE_REASON_COUNT; reason++) {
        bool added = gpu->active[reason] > 0 && !throttle_depends_on_load(reason) &&
                     !(member_number(shares, throttle_reasons[reason]) > 0);
        if (saved ? added : gpu->readings[reason] > 0)
            fact_set_origin(facts, FACT_THROTTLE, origin);
    }
}

static Seat take_seat(Roster *roster, const Arrival *arrival, Turn turn, bool may_admit)
{
    Sighting *gpu = arrival->gpu;
    Seat seat = {.member = find_by_identity(roster, arrival)};
    if (!seat.member && turn != TURN_MENTIONED) {
        seat.member = find_by_number(roster, arrival);
        /* Two runs of one tool number the GPUs alike. */
        seat.by_index =
            seat.member && !text_equal(seat.member->first_format, arrival->output->format);
    }
    if (!seat.member && !may_admit)
        return seat;
    Member *member = seat.member = seat.member ? seat.member : admit(roster, arrival);
    member->last_output = arrival->output;
    member->last_number = gpu->number;
    if (turn == TURN_SAVED) {
        sighting_absorb_saved(member->seen, gpu);
        json_decref(member->saved_facts);
        member->saved_facts = json_copy(member->seen->facts);
    } else {
        absorb_paste(member, gpu, output_origin(arrival->output));
    }
    if (seat.by_index) {
        fact_set_flag(member->seen->facts, FACT_INDEX_ASSUMED, true);
        fact_set_origin(member->seen->facts, FACT_INDEX_ASSUMED, output_origin(arrival->output));
    }
    enter(roster, gpu->bus_id, member);
    enter(roster, gpu->uuid, member);
    if (gpu->numbering == NUMBERED_BY_CUDA && !seat.by_index && gpu->bus_number != NO_NUMBER)
        enter(roster, key_of("ordinal", arrival->number).text, member);
    return seat;
}

static int number_in_machine(const Output *output, const Sighting *gpu)
{
    const char *visible = member_text(output->command.environment, "CUDA_VISIBLE_DEVICES");
    int number = gpu->number;
    if (gpu->numbering != NUMBERED_BY_CUDA || !visible)
        return number;
    for (int skipped = 0; visible && skipped < gpu->number; skipped++)
        visible = scan_past(visible, ",");
    return scan(visible, "%d", &number) && number < REPORT_MAX_DEVICES ? number : gpu->number;
}

static bool seat_turn(Roster *roster, const Outputs *outputs, Turn turn, Error *error)
{
    bool may_admit = turn != TURN_MENTIONED || roster->members.count == 0;
    for (size_t i = 0; i < outputs->count; i++) {
        const Output *output = outputs->items[i];
        for (size_t position = 0; position < output->gpus.count; position++) {
            Sighting *gpu = output->gpus.items[position];
            if (turn_of(output, gpu) != turn)
                continue;
            /* An output on its own keeps the numbers that its reader sees in it. */
            Arrival arrival = {output, gpu,
                               outputs->count > 1 ? number_in_machine(output, gpu) : gpu->number};
            roster->seats[i][position] = take_seat(roster, &arrival, turn, may_admit);
            if (roster->members.count > REPORT_MAX_DEVICES)
                return fail(error, "With %s, the machine has more GPUs than the limit of %d.",
                            output->input->name, REPORT_MAX_DEVICES);
        }
    }
    return true;
}

bool roster_build(Roster *roster, const Outputs *outputs, Error *error)
{
    *roster = (Roster){
        .positions = json_object(),
        .seats = alloc_zeroed(outputs->count, sizeof *roster->seats),
        .output_count = outputs->count,
    };
    for (size_t i = 0; i < outputs->count; i++)
        roster->seats[i] = alloc_zeroed(outputs->items[i]->gpus.count, sizeof(Seat));
    for (Turn turn = 0; turn < TURN_COUNT; turn++)
        if (!seat_turn(roster, outputs, turn, error))
            return false;
    return true;
}

void roster_clear(Roster *roster)
{
    FOR_EACH(member, roster->members) {
        sighting_free(member->seen);
        json_decref(member->saved_facts);
        free(member);
    }
    for (size_t i = 0; i < roster->output_count; i++)
        free(roster->seats[i]);
    free(roster->seats);
    free(roster->members.items);
    json_decref(roster->positions);
    *roster = (Roster){0};
}
