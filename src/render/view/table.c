#include "render/view/table.h"

#include <stdlib.h>

Table table_new(const TableColumn *columns)
{
    Table table = {0};
    for (; columns->heading; columns++)
        table_add_column(&table, *columns);
    return table;
}

void table_add_column(Table *table, TableColumn column)
{
    strings_add(&table->headings, column.heading ? column.heading : "");
    column.heading = table->headings.items[table->headings.count - 1];
    column.names_row |= table->columns.count == 0;
    LIST_ADD(table->columns, column);
}

void table_clear(Table *table)
{
    FOR_EACH(row, table->rows) {
        FOR_EACH(cell, row.cells) {
            free(cell.text);
            free(cell.aside);
        }
        free(row.cells.items);
    }
    free(table->rows.items);
    free(table->columns.items);
    strings_clear(&table->headings);
    *table = (Table){0};
}

TableRow *table_add_row(Table *table)
{
    LIST_ADD(table->rows, (TableRow){0});
    return &table->rows.items[table->rows.count - 1];
}

TableCell *table_put_text(Table *table, const char *text)
{
    TableRow *row = &table->rows.items[table->rows.count - 1];
    LIST_ADD(row->cells, (TableCell){.text = text_copy(text), .share = NAN});
    return &row->cells.items[row->cells.count - 1];
}

TableCell *table_put(Table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    return table_put_text(table, text);
}

TableCell *table_put_number(Table *table, double value)
{
    CellKind kind = table->columns.items[table->rows.items[table->rows.count - 1].cells.count].kind;
    if (!known(value))
        return table_put_text(table, NULL);
    if (kind == CELL_WHOLE && fabs(value) < 1e15)
        return table_put(table, "%.0f", value);
    if (kind == CELL_SECONDS)
        return table_put_text(table, text_seconds(value).text);
    if (kind != CELL_SHARE && kind != CELL_BAR)
        return table_put_text(table, text_figure(value).text);
    TableCell *cell = table_put(table, "%.0f%%", 100 * value);
    cell->share = value;
    return cell;
}

void table_add_objects(Table *table, const json_t *objects)
{
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        table_add_row(table);
        FOR_EACH(column, table->columns)
            if (column.kind == CELL_TEXT || column.kind == CELL_NAME)
                table_put_text(table, member_text(object, column.key));
            else
                table_put_number(table, member_number(object, column.key));
    }
}

bool column_is_numeric(const TableColumn *column)
{
    return column->kind >= CELL_WHOLE;
}

TableCell table_cell(const TableRow *row, size_t column)
{
    return column < row->cells.count ? row->cells.items[column] : (TableCell){.share = NAN};
}

bool table_shows(const Table *table, size_t column)
{
    FOR_EACH(row, table->rows)
        if (table_cell(&row, column).text)
            return true;
    return !table->columns.items[column].optional;
}
