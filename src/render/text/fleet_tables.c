/* The tables of a comparison. Each shows what is wrong first, then the headline figures. */
#include "model/sections/comparison.h"
#include "render/text/fleet.h"

#include <stdlib.h>
#include <string.h>

#define MOST_DISTRIBUTIONS 6
#define MOST_MODELS 3
#define MOST_CHANGES 8
#define MANY_TIMES 9
#define LABEL_WIDTH 34
#define MODEL_WIDTH 20

typedef LIST(const json_t *) Rows;

/* Fills or cuts to a number of characters, not of bytes. */
static void add_cell(Page *page, const char *text, int width)
{
    const char *end = text;
    for (; *end && (width > 0 || (*end & 0xc0) == 0x80); end++)
        width -= (*end & 0xc0) != 0x80;
    page_add(page, "%.*s%*s", (int)(end - text), text, width, "");
}

static ShortText figure_or_dash(double value)
{
    return known(value) ? text_figure(value) : (ShortText){"-"};
}

static bool is_network(const json_t *row)
{
    return text_starts_with(member_text(row, "figure"), "network.");
}

static const char *heading_of(const json_t *row)
{
    return member_text(row, is_network(row) ? "group" : "model");
}

static void add_distribution(Page *page, const json_t *row)
{
    const char *link = member_text(row, "link");
    AUTO_FREE char *label = text_format("  %s%s%s, %s", member_text(row, "title"), link ? ", " : "",
                                        link ? link : "", member_text(row, "unit"));
    add_cell(page, label, LABEL_WIDTH);
    static const char *const columns[] = {"lowest", "median", "highest", "limit"};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        page_add(page, " %7s", figure_or_dash(member_number(row, columns[i])).text);
    int slow = member_int(row, "slow_count", 0);
    AUTO_FREE char *tally = text_format("%d/%d", slow, member_int(row, "count", 0));
    page_add(page, " %*s", strlen(tally) < 12 ? 12 - (int)strlen(tally) : 0, "");
    page_add_styled(page, slow ? STYLE_WARN : STYLE_PLAIN, tally);
    page_add(page, "\n");
}

static bool lists_symptom(const Rows *rows, const json_t *wanted)
{
    FOR_EACH(row, *rows)
        if (text_equal(heading_of(row), heading_of(wanted)) &&
            text_equal(member_text(row, "symptom"), member_text(wanted, "symptom")))
            return true;
    return false;
}

/* A slow figure stands for the others of its kind, so that one fault does not fill the table. */
static bool is_worth_a_row(const Rows *chosen, const json_t *row, int pass)
{
    bool slow = member_int(row, "slow_count", 0) > 0, headline = member_is_true(row, "headline");
    if (is_network(row))
        return pass == 0;
    if (chosen->count >= MOST_DISTRIBUTIONS)
        return false;
    if (pass == 0)
        return slow && headline;
    return pass == 1 ? slow && !headline && !lists_symptom(chosen, row) : !slow && headline;
}

static bool contains(const Rows *rows, const json_t *wanted)
{
    FOR_EACH(row, *rows)
        if (row == wanted)
            return true;
    return false;
}

void text_distributions(Page *page, const Diagnosis *diagnosis)
{
    Rows chosen = {0}, ordered = {0};
    for (int pass = 0; pass < 3; pass++)
        FOR_EACH(insight, diagnosis->insights)
            if (text_equal(insight->topic, INSIGHT_DISTRIBUTION) &&
                is_worth_a_row(&chosen, insight->details, pass))
                LIST_ADD(chosen, insight->details);
    AUTO_STRINGS Strings headings = {0};
    for (int network = 0; network < 2; network++)
        FOR_EACH(insight, diagnosis->insights)
            if (contains(&chosen, insight->details) && is_network(insight->details) == network) {
                LIST_ADD(ordered, insight->details);
                strings_add_once(&headings, heading_of(insight->details));
            }

    if (headings.count > 0)
        page_gap(page);
    FOR_EACH(heading, headings) {
        add_cell(page, heading, LABEL_WIDTH);
        page_add(page, " %7s %7s %7s %7s %12s\n", "lowest", "median", "highest", "limit", "slow");
        FOR_EACH(row, ordered)
            if (text_equal(heading_of(row), heading))
                add_distribution(page, row);
    }
    free(chosen.items);
    free(ordered.items);
}

static const char *without_maker(const char *name)
{
    static const char *const prefixes[] = {"NVIDIA ", "GeForce ", "Tesla ", "AMD "};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            name += strlen(prefixes[i]);
    return name;
}

static void end_line(Page *page)
{
    while (page->text.length > 0 && page->text.data[page->text.length - 1] == ' ')
        page->text.length--;
    page_add(page, "\n");
}

static void add_model_row(Page *page, const json_t *row, size_t models)
{
    AUTO_FREE char *label =
        text_format("%s, %s", member_text(row, "title"), member_text(row, "unit"));
    add_cell(page, label, MODEL_WIDTH - 1);
    for (size_t i = 0; i < models; i++) {
        AUTO_TEXT Text cell = {0};
        text_add(&cell, " %-5s", figure_or_dash(member_number_at(row, "values", i)).text);
        if (i > 0 && known(member_number_at(row, "ratios", i)))
            text_add(&cell, " %.2fx", member_number_at(row, "ratios", i));
        if (i > 0 && known(member_number_at(row, "ratios", i)) &&
            known(member_number_at(row, "predicted", i)))
            text_add(&cell, " (%.2f)", member_number_at(row, "predicted", i));
        add_cell(page, text_view(&cell), MODEL_WIDTH);
    }
    end_line(page);
}

static void add_models(Page *page, const json_t *details)
{
    const json_t *names = json_object_get(details, "models");
    const json_t *rows = json_object_get(details, "rows");
    size_t all = json_array_size(names), models = all < MOST_MODELS ? all : MOST_MODELS;
    page_gap(page);
    add_cell(page, "", MODEL_WIDTH - 1);
    for (size_t i = 0; i < models; i++) {
        page_add(page, " ");
        add_cell(page, without_maker(json_string_value(json_array_get(names, i))), MODEL_WIDTH - 1);
    }
    end_line(page);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!text_contains(member_text(json_array_get(rows, i), "figure"), "pageable") ||
            json_array_size(rows) < MOST_CHANGES)
            add_model_row(page, json_array_get(rows, i), models);
    page_add(page, "Ratios are to the first card; in brackets, what the hardware predicts.\n");
    if (member_is_false(details, "measured_alike"))
        page_add(page, "Different tools took these figures, which may account for a part.\n");
    if (all > models)
        page_add(page, "--json and --html have %zu more.\n", all - models);
}

/* A fleet's own table, or its findings, leave no room for the models. */
void text_side_by_side(Page *page, const Diagnosis *diagnosis)
{
    FOR_EACH(insight, diagnosis->insights)
        if (text_equal(insight->topic, INSIGHT_DISTRIBUTION))
            return;
    FOR_EACH(insight, diagnosis->insights)
        if (text_equal(insight->topic, INSIGHT_CARDS))
            add_models(page, insight->details);
}

static void add_change(Page *page, const json_t *row)
{
    AUTO_TEXT Text label = {0};
    text_add(&label, "  ");
    if (member_known(row, "device"))
        text_add(&label, "GPU %d ", member_int(row, "device", 0));
    text_add(&label, "%s, %s", member_text(row, "title"), member_text(row, "unit"));
    add_cell(page, text_view(&label), LABEL_WIDTH);
    page_add(page, " %9s %9s", text_figure(member_number(row, "before")).text,
             text_figure(member_number(row, "after")).text);
    double change = member_number(row, "change");
    if (change >= MANY_TIMES)
        page_add(page, " %7sx", text_figure(1 + change).text);
    else
        page_add(page, known(change) ? " %+7.0f%%" : "         ", round(100 * change) + 0.0);
    const char *outcome = member_text(row, "outcome");
    if (!text_equal(outcome, "same")) {
        page_add(page, "  ");
        page_add_styled(page, text_equal(outcome, "worse") ? STYLE_WARN : STYLE_GOOD, outcome);
    }
    end_line(page);
}

static void add_changes(Page *page, const json_t *rows)
{
    page_gap(page);
    add_cell(page, "Against the baseline", LABEL_WIDTH);
    page_add(page, " %9s %9s %8s\n", "before", "now", "change");
    size_t changed = 0, shown = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        changed += !text_equal(member_text(json_array_get(rows, i), "outcome"), "same");
    /* A program's few rows keep their order; a card's are shown if they changed. */
    if (!member_known(json_array_get(rows, 0), "device") || changed == 0) {
        int first = member_int(json_array_get(rows, 0), "device", NO_DEVICE);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *row = json_array_get(rows, i);
            if (member_int(row, "device", NO_DEVICE) == first && member_is_true(row, "headline"))
                add_change(page, row);
        }
        return;
    }
    static const char *const outcomes[] = {"worse", "better"};
    for (size_t pass = 0; pass < COUNT_OF(outcomes); pass++)
        for (size_t i = 0; i < json_array_size(rows); i++)
            if (text_equal(member_text(json_array_get(rows, i), "outcome"), outcomes[pass]) &&
                shown++ < MOST_CHANGES)
                add_change(page, json_array_get(rows, i));
    if (changed > MOST_CHANGES)
        page_add(page, "  and %zu more\n", changed - MOST_CHANGES);
}

void text_changes(Page *page, const Diagnosis *diagnosis)
{
    FOR_EACH(insight, diagnosis->insights)
        if (text_equal(insight->topic, INSIGHT_BASELINE) && member_known(insight->details, "rows"))
            add_changes(page, json_object_get(insight->details, "rows"));
}
