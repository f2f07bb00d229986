/* Tables on a terminal. One that is too wide first loses its padding, then its bars, and is then
 * split into blocks of columns that each repeat the rows' names. */
#include "render/text/draw.h"

#include <stdlib.h>

enum { PERCENT_WIDTH = 4, UNDER_NAMES = 2 };

typedef struct {
    const TableColumn *column;
    size_t position;
    int gap, width, bar;
} SetColumn;

typedef struct {
    const Table *table;
    LIST(SetColumn) columns;
    size_t names; /* how many of them name the rows */
    int indent;
    bool squeezed;    /* widths are those of the contents */
    bool names_above; /* the names are so long that they get a line of their own */
} TableLayout;

/* Spaces are owed until text follows, so that no line ends with any. */
typedef struct {
    Page *page;
    int owed;
} TableLine;

static char *cell_text(const Page *page, const SetColumn *set, TableCell cell)
{
    Page text = page_like(page);
    bool is_bar = set->column->kind == CELL_BAR && known(cell.share);
    if (is_bar && set->bar > 0) {
        page_bar(&text, cell.share, set->bar);
        page_add(&text, " ");
    }
    const char *unknown = set->column->blank || set->column->optional ? "" : "-";
    page_add(&text, "%*s", is_bar ? PERCENT_WIDTH : 0, cell.text ? cell.text : unknown);
    if (cell.aside)
        page_add(&text, " %s", cell.aside);
    return text_take(&text.text);
}

static int content_width(const Page *page, const Table *table, const SetColumn *set)
{
    const char *under = set->column->under;
    int width = (int)fmax(text_columns(set->column->heading), under ? text_columns(under) : 0);
    FOR_EACH(row, table->rows) {
        AUTO_FREE char *text = cell_text(page, set, table_cell(&row, set->position));
        width = (int)fmax(width, text_columns(text));
    }
    return width;
}

static int width_of(const TableLayout *layout, size_t first, size_t end)
{
    int width = 0;
    for (size_t i = first; i < end; i++)
        width += layout->columns.items[i].gap + layout->columns.items[i].width;
    return width;
}

static void squeeze(const Page *page, TableLayout *layout)
{
    int room = page_width(page) - layout->indent;
    size_t count = layout->columns.count;
    /* The first pass keeps the padding, the second drops it, and the others halve the bars. */
    for (int pass = 0; pass < 4; pass++) {
        for (SetColumn *set = layout->columns.items; set < layout->columns.items + count; set++) {
            set->bar = pass < 2 ? set->bar : pass == 2 ? set->bar / 2 : 0;
            set->width = (int)fmax(content_width(page, layout->table, set), pass ? 0 : set->width);
        }
        if (width_of(layout, 0, count) <= room)
            break;
    }
    layout->squeezed = true;
    layout->names_above =
        width_of(layout, 0, count) > room && width_of(layout, 0, layout->names) > room * 2 / 5;
}

static TableLayout lay_out(const Page *page, const Table *table, int indent)
{
    TableLayout layout = {.table = table, .indent = indent};
    for (size_t i = 0; i < table->columns.count; i++) {
        const TableColumn *column = &table->columns.items[i];
        if (column->page_only || !table_shows(table, i))
            continue;
        int gap = layout.columns.count == 0                    ? 0
                  : column_is_numeric(column) || column->tight ? 1
                                                               : 2;
        int bar = column->kind == CELL_BAR ? column->width : 0;
        LIST_ADD(layout.columns,
                 (SetColumn){column, i, gap, bar ? bar + 1 + PERCENT_WIDTH : column->width, bar});
        layout.names += column->names_row;
    }
    if (page_is_narrow(page))
        squeeze(page, &layout);
    return layout;
}

/* Cuts `text` if it is too long for a clipped column. */
static void add_cell(TableLine *line, const SetColumn *set, char *text, Style style)
{
    if (set->column->clipped)
        text[text_bytes_in(text, set->width)] = '\0';
    int padding = (int)fmax(set->width - text_columns(text), 0);
    bool right = column_is_numeric(set->column);
    line->owed += set->gap + (right ? padding : 0);
    if (*text) {
        page_add(line->page, "%*s", line->owed, "");
        page_add_styled(line->page, style, text);
        line->owed = 0;
    }
    line->owed += right ? 0 : padding;
}

/* Neighbours with one heading share it, where there is room. */
static const char *heading_of(const TableLayout *layout, size_t at, bool second)
{
    const TableColumn *column = layout->columns.items[at].column;
    if (second)
        return column->under ? column->under : "";
    bool shared = column->under && !layout->squeezed && at + 1 < layout->columns.count &&
                  text_equal(layout->columns.items[at + 1].column->heading, column->heading);
    return shared ? "" : column->heading;
}

static void add_heading_cell(TableLine *line, const TableLayout *layout, size_t at, bool second)
{
    SetColumn set = layout->columns.items[at];
    AUTO_FREE char *text = text_copy(heading_of(layout, at, second));
    if (at == 0 && layout->table->titled) {
        line->owed = 0;
        set.width += layout->indent;
    }
    if (column_is_numeric(set.column))
        line->owed -= (int)fmin(fmax(text_columns(text) - set.width, 0), line->owed);
    add_cell(line, &set, text, STYLE_PLAIN);
}

static void add_row_cell(TableLine *line, const SetColumn *set, const TableRow *row)
{
    static const Style styles[] = {STYLE_PLAIN, STYLE_BOLD, STYLE_GOOD, STYLE_WARN};
    TableCell cell = table_cell(row, set->position);
    AUTO_FREE char *text = cell_text(line->page, set, cell);
    add_cell(line, set, text, styles[row->stressed && !cell.tone ? TONE_STRESSED : cell.tone]);
}

static void add_names_above(Page *page, const TableLayout *layout, const TableRow *row, bool second)
{
    AUTO_TEXT Text names = {0};
    for (size_t i = 0; i < layout->names; i++) {
        const char *name = row ? table_cell(row, layout->columns.items[i].position).text
                               : heading_of(layout, i, second);
        if (name && *name)
            text_add(&names, "%s%s", names.length ? " " : "", name);
    }
    AUTO_FREE char *lead =
        text_format("%*s", row || !layout->table->titled ? layout->indent : 0, "");
    if (names.length > 0)
        page_paragraph(page, lead, "%s", names.data);
}

/* The names, and the columns from `first` to `end`, of a row or else of a line of the heading. */
static void add_line(Page *page, const TableLayout *layout, size_t first, size_t end,
                     const TableRow *row, bool second)
{
    TableLine line = {page, layout->indent + (layout->names_above ? UNDER_NAMES : 0)};
    if (layout->names_above)
        add_names_above(page, layout, row, second);
    size_t before = page->text.length;
    for (size_t i = 0; i < end; i++) {
        if (i < first && (i >= layout->names || layout->names_above))
            continue;
        if (row)
            add_row_cell(&line, &layout->columns.items[i], row);
        else
            add_heading_cell(&line, layout, i, second);
    }
    if (page->text.length > before)
        page_add(page, "\n");
}

void page_table(Page *page, const Table *table, int indent)
{
    TableLayout layout = lay_out(page, table, indent);
    int room = page_width(page) - indent -
               (layout.names_above ? UNDER_NAMES : width_of(&layout, 0, layout.names));
    size_t count = table->rows.count > 0 ? layout.columns.count : 0;
    for (size_t first = layout.names, end; first < count; first = end) {
        for (end = first + 1; end < count && width_of(&layout, first, end + 1) <= room;)
            end++;
        if (layout.squeezed && first > layout.names)
            page_gap(page);
        add_line(page, &layout, first, end, NULL, false);
        add_line(page, &layout, first, end, NULL, true);
        FOR_EACH(row, table->rows)
            add_line(page, &layout, first, end, &row, false);
    }
    free(layout.columns.items);
}
