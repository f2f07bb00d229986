#include "model/fields.h"

#include <stdlib.h>
#include <string.h>

/* Every LIST has this layout. It is copied in and out, since its type is not the field's. */
typedef LIST(char) AnyList;

const FieldRow text_item_fields[] = {{.kind = FIELD_TEXT}, {0}};
const FieldRow index_item_fields[] = {{.kind = FIELD_INT, .fallback = -1}, {0}};

static void read_list(const FieldRow *row, const json_t *array, void *field)
{
    AnyList list = {0};
    for (; list.count < json_array_size(array); list.count++) {
        list.items = list_make_room(list.items, list.count, row->item_size);
        char *item = memset(list.items + list.count * row->item_size, 0, row->item_size);
        fields_read(row->rows, json_array_get(array, list.count), item);
    }
    memcpy(field, &list, sizeof list);
}

void fields_read(const FieldRow *rows, const json_t *object, void *into)
{
    for (const FieldRow *row = rows; row->kind; row++) {
        const json_t *value = row->name ? json_object_get(object, row->name) : object;
        void *field = (char *)into + row->offset;
        switch (row->kind) {
        case FIELD_NUMBER:
            *(double *)field = value_to_number(value);
            break;
        case FIELD_INT:
            *(int *)field = value_to_int(value, row->fallback);
            break;
        case FIELD_TEXT:
            *(const char **)field = json_string_value(value);
            break;
        case FIELD_FLAG:
            *(bool *)field = json_is_boolean(value) ? json_is_true(value) : row->fallback;
            break;
        case FIELD_OBJECT:
            fields_read(row->rows, value, field);
            break;
        case FIELD_LIST:
            read_list(row, value, field);
            break;
        case FIELD_END:
            break;
        }
    }
}

static void clear_list(const FieldRow *row, void *field)
{
    AnyList list;
    memcpy(&list, field, sizeof list);
    for (size_t i = 0; i < list.count; i++)
        fields_clear(row->rows, list.items + i * row->item_size);
    free(list.items);
    memset(field, 0, sizeof list);
}

void fields_clear(const FieldRow *rows, void *fields)
{
    for (const FieldRow *row = rows; row->kind; row++)
        if (row->kind == FIELD_OBJECT)
            fields_clear(row->rows, (char *)fields + row->offset);
        else if (row->kind == FIELD_LIST)
            clear_list(row, (char *)fields + row->offset);
}
