/* A table as columns and rows, which both text and HTML draw. */
#pragma once

#include "model/members.h"

typedef enum {
    CELL_TEXT,
    CELL_NAME,  /* may be one very long word */
    CELL_GAUGE, /* a figure with its aside */
    CELL_BAR,   /* a share that a terminal, too, draws as a bar */
    /* The rest are set to the right. */
    CELL_WHOLE,
    CELL_FIGURE,
    CELL_SECONDS,
    CELL_SHARE,
} CellKind;

typedef struct {
    const char *heading;
    CellKind kind;
    int width;         /* on a terminal of full width; of a CELL_BAR, that of the bar */
    const char *key;   /* for table_add_objects */
    const char *under; /* the second line of the heading */
    bool names_row;    /* like the first column, it is repeated when the table is split */
    bool tight;        /* one space before it, where text has two */
    bool clipped;      /* longer text is cut to the width */
    bool blank;        /* what is not known is left empty, and gets no dash */
    bool optional;     /* the same, and the column is left out if no row has it */
    bool page_only;
} TableColumn;

typedef enum { TONE_PLAIN, TONE_STRESSED, TONE_GOOD, TONE_BAD } Tone;

typedef struct {
    char *text;  /* NULL if not known */
    char *aside; /* follows it in smaller type, or NULL */
    double share;
    Tone tone;
} TableCell;

typedef struct {
    LIST(TableCell) cells; /* those that are missing at the end are not known */
    bool stressed;
} TableRow;

/* It owns its cells and its headings. */
typedef struct {
    LIST(TableColumn) columns;
    LIST(TableRow) rows;
    Strings headings;
    bool titled; /* the first heading is the title of the whole */
} Table;

/* `columns` ends with an entry that has no heading. */
Table table_new(const TableColumn *columns);
void table_add_column(Table *table, TableColumn column);
void table_clear(Table *table);
#define AUTO_TABLE __attribute__((cleanup(table_clear)))

/* The row, and the cells below, stay valid until the next one is added. */
TableRow *table_add_row(Table *table);
/* Each fills the next cell of the last row. A number is written as its column's kind says. */
TableCell *table_put(Table *table, const char *format, ...) PRINTF_LIKE(2);
TableCell *table_put_text(Table *table, const char *text);
TableCell *table_put_number(Table *table, double value);
/* A row for each of a list of objects, whose members the columns' keys name. */
void table_add_objects(Table *table, const json_t *objects);

bool column_is_numeric(const TableColumn *column);
TableCell table_cell(const TableRow *row, size_t column);
/* False for an optional column that no row has. */
bool table_shows(const Table *table, size_t column);
