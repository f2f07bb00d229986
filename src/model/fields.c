#include "model/fields.h"

#include "model/json.h"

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

static Strings read_strings(const json_t *array)
{
    Strings texts = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            strings_add(&texts, json_string_value(json_array_get(array, i)));
    return texts;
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
        case FIELD_STRINGS:
            *(Strings *)field = read_strings(value);
            break;
        case FIELD_JSON:
            *(const json_t **)field = value;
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

static json_t *write_list(const FieldRow *row, const void *field)
{
    AnyList list;
    memcpy(&list, field, sizeof list);
    json_t *array = json_array();
    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(array, fields_write(row->rows, list.items + i * row->item_size));
    return array;
}

static json_t *write_field(const FieldRow *row, const void *field)
{
    switch (row->kind) {
    case FIELD_NUMBER:
        return value_of_number(*(const double *)field);
    case FIELD_INT: {
        int number = *(const int *)field;
        return row->optional && number == row->fallback ? NULL : json_integer(number);
    }
    case FIELD_TEXT:
        return value_of_text(*(const char *const *)field);
    case FIELD_FLAG: {
        bool flag = *(const bool *)field;
        return row->optional && flag == row->fallback ? NULL : json_boolean(flag);
    }
    case FIELD_STRINGS:
        return strings_to_json(field);
    case FIELD_JSON:
        return json_deep_copy(*(const json_t *const *)field);
    case FIELD_OBJECT:
        return fields_write(row->rows, field);
    case FIELD_LIST:
        return write_list(row, field);
    case FIELD_END:
        break;
    }
    return NULL;
}

json_t *fields_write(const FieldRow *rows, const void *from)
{
    if (!rows->name)
        return write_field(rows, (const char *)from + rows->offset);
    json_t *object = json_object();
    for (const FieldRow *row = rows; row->kind; row++)
        member_set(object, row->name, write_field(row, (const char *)from + row->offset));
    return object;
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
        else if (row->kind == FIELD_STRINGS)
            strings_clear((void *)((char *)fields + row->offset));
}
