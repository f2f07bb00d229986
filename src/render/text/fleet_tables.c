/* Which rows of a comparison's tables fit the screen: what is wrong, then the headline figures. */
#include "model/sections/comparison.h"
#include "render/text/draw.h"
#include "render/text/fleet.h"
#include "render/view/fleet.h"

#include <stdlib.h>

#define MOST_DISTRIBUTIONS 6
#define MOST_CHANGES 8

static const char *heading_of(const json_t *row)
{
    return member_text(row, distribution_is_of_network(row) ? "group" : "model");
}

static bool lists_symptom(const DetailRows *rows, const json_t *wanted)
{
    FOR_EACH(row, *rows)
        if (text_equal(heading_of(row), heading_of(wanted)) &&
            text_equal(member_text(row, "symptom"), member_text(wanted, "symptom")))
            return true;
    return false;
}

/* A slow figure stands for the others of its kind, so that one fault does not fill the table. */
static bool is_worth_a_row(const DetailRows *chosen, const json_t *row, int pass)
{
    bool slow = distribution_has_slow(row), headline = member_is_true(row, "headline");
    if (distribution_is_of_network(row))
        return pass == 0;
    if (chosen->count >= MOST_DISTRIBUTIONS)
        return false;
    if (pass == 0)
        return slow && headline;
    return pass == 1 ? slow && !headline && !lists_symptom(chosen, row) : !slow && headline;
}

static bool contains(const DetailRows *rows, const json_t *wanted)
{
    FOR_EACH(row, *rows)
        if (row == wanted)
            return true;
    return false;
}

void text_distributions(Page *page, const Diagnosis *diagnosis)
{
    DetailRows chosen = {0}, ordered = {0};
    for (int pass = 0; pass < 3; pass++)
        FOR_EACH(insight, diagnosis->insights)
            if (text_equal(insight->topic, INSIGHT_DISTRIBUTION) &&
                is_worth_a_row(&chosen, insight->details, pass))
                LIST_ADD(chosen, insight->details);
    AUTO_STRINGS Strings headings = {0};
    for (int network = 0; network < 2; network++)
        FOR_EACH(insight, diagnosis->insights)
            if (contains(&chosen, insight->details) &&
                distribution_is_of_network(insight->details) == network) {
                LIST_ADD(ordered, insight->details);
                strings_add_once(&headings, heading_of(insight->details));
            }

    if (headings.count > 0)
        page_gap(page);
    FOR_EACH(heading, headings) {
        DetailRows rows = {0};
        FOR_EACH(row, ordered)
            if (text_equal(heading_of(row), heading))
                LIST_ADD(rows, row);
        AUTO_TABLE Table table = fleet_distributions(heading, &rows);
        page_table(page, &table, 2);
        free(rows.items);
    }
    free(chosen.items);
    free(ordered.items);
}

/* A fleet's own table, or its findings, leave no room for the models. */
void text_side_by_side(Page *page, const Diagnosis *diagnosis)
{
    FOR_EACH(insight, diagnosis->insights)
        if (text_equal(insight->topic, INSIGHT_DISTRIBUTION))
            return;
    FOR_EACH(insight, diagnosis->insights)
        if (text_equal(insight->topic, INSIGHT_CARDS)) {
            AUTO_STRINGS Strings notes = {0};
            AUTO_TABLE Table table = fleet_models(insight->details, true, &notes);
            page_gap(page);
            page_table(page, &table, 0);
            page_sentences(page, "", &notes);
        }
}

static void add_changes(Page *page, const json_t *all)
{
    static const char *const outcomes[] = {"worse", "better"};
    int first = member_int(json_array_get(all, 0), "device", NO_DEVICE);
    size_t position, changed = 0;
    const json_t *row;
    DetailRows rows = {0};
    /* A card's rows are shown if they changed; a program's few keep their order. */
    for (size_t i = 0; i < COUNT_OF(outcomes) && first != NO_DEVICE; i++)
        json_array_foreach(all, position, row)
            if (change_is(row, outcomes[i]) && changed++ < MOST_CHANGES)
                LIST_ADD(rows, row);
    json_array_foreach(all, position, row)
        if (changed == 0 && member_int(row, "device", NO_DEVICE) == first &&
            member_is_true(row, "headline"))
            LIST_ADD(rows, row);
    AUTO_TABLE Table table = fleet_changes(&rows);
    free(rows.items);
    page_gap(page);
    page_table(page, &table, 2);
    if (changed > MOST_CHANGES)
        page_add(page, "  and %zu more\n", changed - MOST_CHANGES);
}

void text_changes(Page *page, const Diagnosis *diagnosis)
{
    FOR_EACH(insight, diagnosis->insights)
        if (text_equal(insight->topic, INSIGHT_BASELINE) && member_known(insight->details, "rows"))
            add_changes(page, json_object_get(insight->details, "rows"));
}
