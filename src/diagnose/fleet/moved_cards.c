/* "The card or the slot?", settled by a card that was moved between two reports. */
#include "diagnose/fleet/rules.h"
#include "diagnose/thresholds.h"

#include <stdlib.h>

/* The link's width is judged like a figure, since pasted state has no others. */
#define WIDTH_COLUMN FLEET_FIGURE_COUNT
#define NAMED_MOVES 4

typedef struct {
    const json_t *then, *now; /* the card */
    const json_t *successor;  /* in its old slot now, or NULL */
} Move;

static double speed_of(const json_t *gpu, size_t column)
{
    if (column == WIDTH_COLUMN)
        return fact_number(json_object_get(gpu, "facts"), FACT_PCIE_WIDTH);
    if (member_is_true(gpu, "gentle"))
        return NAN;
    return figure_ratio(&fleet_figures[column], snapshot_reading(gpu, column).value, 1);
}

/* Below this speed a card of its model is slow in this machine. */
static double threshold_for(const Change *change, const Move *move, size_t column)
{
    double best = speed_of(move->now, column);
    const json_t *gpus = json_object_get(change->before, "gpus");
    for (size_t i = 0; i < json_array_size(gpus) && i < REPORT_MAX_DEVICES; i++)
        if (snapshot_same_model(json_array_get(gpus, i), move->then))
            best = fmax(best, speed_of(json_array_get(gpus, i), column));
    return best * (1 - (column == WIDTH_COLUMN ? FLEET_LINK_MARGIN : fleet_figures[column].margin));
}

/* The column in which the card was slowest before the move, or -1. */
static int old_weakness(const Change *change, const Move *move)
{
    int weakest = -1;
    double lowest = 1;
    bool measured_alike =
        text_equal(member_text(move->then, "method"), member_text(move->now, "method"));
    for (size_t column = measured_alike ? 0 : WIDTH_COLUMN; column <= WIDTH_COLUMN; column++) {
        bool of_one_gpu = column == WIDTH_COLUMN || fleet_figures[column].symptom < SYMPTOM_PEER;
        double share = speed_of(move->then, column) / threshold_for(change, move, column);
        if (of_one_gpu && share < lowest && known(speed_of(move->now, column)) &&
            (column < WIDTH_COLUMN || weakest < 0)) {
            lowest = share;
            weakest = (int)column;
        }
    }
    return weakest;
}

static char *settle(Change *change, const Move *move, size_t column)
{
    double threshold = threshold_for(change, move, column);
    double successor_speed =
        snapshot_same_model(move->successor, move->then) ? speed_of(move->successor, column) : NAN;
    bool card_slow = speed_of(move->now, column) < threshold;
    bool slot_slow = successor_speed < threshold;
    int from = member_int(move->then, "index", 0), to = member_int(move->now, "index", 0);
    AUTO_FREE char *trouble =
        column == WIDTH_COLUMN
            ? text_copy("a narrow link")
            : text_format("slow %s", fleet_symptoms[fleet_figures[column].symptom].subject);
    AUTO_FREE char *story = text_format("the card that had %s as GPU %d", trouble, from);

    const char *blame = card_slow == slot_slow ? NULL : card_slow ? "card" : "slot";
    member_set_text(change->insight->details, "blame", blame);
    if (card_slow && slot_slow)
        return text_format(
            "Card or slot is still open: %s is no better in its new slot, and nor is "
            "the card that took its place.",
            story);
    if (card_slow)
        return text_format("It is the card: %s is no better in its new slot, as GPU %d.", story,
                           to);
    if (slot_slow)
        return text_format("It is the slot: %s is fine as GPU %d, and the card that took its place "
                           "has the same trouble.",
                           story, to);
    if (known(successor_speed))
        return text_format(
            "It was neither card nor slot, but perhaps a poor contact: %s is fine as "
            "GPU %d, and so is the card that took its place.",
            story, to);
    return text_format("It was the slot, or a poor contact: %s is fine in its new slot.", story);
}

char *follow_moved_cards(Change *change)
{
    if (!member_is_true(change->before, "same_machine"))
        return NULL;
    char *answer = NULL;
    size_t moves = 0;
    const json_t *gpus = json_object_get(change->before, "gpus");
    for (size_t i = 0; i < json_array_size(gpus) && i < REPORT_MAX_DEVICES; i++) {
        Move move = {.then = json_array_get(gpus, i)};
        move.now = snapshot_gpu(change->after, "index", member_int(move.then, "index_now", -1));
        move.successor = snapshot_gpu_in_slot(change, change->after, move.then);
        if (!move.now || move.now == move.successor)
            continue;
        int column = old_weakness(change, &move);
        if (moves++ < NAMED_MOVES) {
            const char *from = member_text(move.then, "bus_id"),
                       *to = member_text(move.now, "bus_id");
            insight_say(change->insight, "The card that was GPU %d (%s) is now GPU %d (%s).",
                        member_int(move.then, "index", 0), from ? from : "no bus id",
                        member_int(move.now, "index", 0), to ? to : "no bus id");
        }
        if (column < 0)
            continue;
        char *verdict = settle(change, &move, (size_t)column);
        insight_say(change->insight, "%s", verdict);
        if (answer)
            free(verdict);
        else
            answer = verdict;
    }
    return answer;
}
