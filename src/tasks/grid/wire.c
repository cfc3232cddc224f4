#include "tasks/grid/wire.h"

#include <math.h>

#include "base/emit.h"
#include "tasks/grid/maps.h"

static bool is_between(json value, int least, int most)
{
    double number = json_number(value, NAN);
    return number >= least && number <= most && number == floor(number);
}

bool wire_read_number(json value, const char *field, int least, int most, int *number,
                      hepta_error *err)
{
    if (is_between(value, least, most)) {
        *number = (int)json_number(value, 0);
        return true;
    }
    g_autofree char *found = value.kind == JSON_NUMBER ? json_print(value) : NULL;
    return fail(err, HEPTA_BAD_INPUT, "%s is %s; give a whole number from %d to %d", field,
                found ? found : json_describe(value), least, most);
}

static bool expect_list(json list, const char *field, size_t count, const char *of,
                        hepta_error *err)
{
    if (list.kind != JSON_ARRAY)
        return fail(err, HEPTA_BAD_INPUT, "%s is %s; give a list of %zu %s", field,
                    json_describe(list), count, of);
    return json_count(list) == count ||
           fail(err, HEPTA_BAD_INPUT, "%s has a length of %zu; give a list of %zu %s", field,
                json_count(list), count, of);
}

bool wire_read_bytes(json list, const char *field, size_t count, int most, uint8_t *bytes,
                     hepta_error *err)
{
    if (!expect_list(list, field, count, "numbers", err))
        return false;
    json_each (element, list) {
        if (!is_between(element.value, 0, most)) {
            g_autofree char *name = g_strdup_printf("%s[%zu]", field, element.index);
            return wire_read_number(element.value, name, 0, most, &(int){0}, err);
        }
        bytes[element.index] = (uint8_t)json_number(element.value, 0);
    }
    return true;
}

static bool read_table(json list, const char *field, size_t rows, size_t cols, int most,
                       void *bytes, hepta_error *err)
{
    if (!expect_list(list, field, rows, "lists", err))
        return false;
    json_each (row, list) {
        g_autofree char *name = g_strdup_printf("%s[%zu]", field, row.index);
        if (!wire_read_bytes(row.value, name, cols, most, (uint8_t *)bytes + row.index * cols, err))
            return false;
    }
    return true;
}

bool wire_read_tiles(json value, const char *field, uint8_t tiles[SIDE][SIDE], hepta_error *err)
{
    return read_table(value, field, SIDE, SIDE, UINT8_MAX, tiles, err);
}

void wire_emit_bytes(GString *out, const char *key, const uint8_t *bytes, size_t count)
{
    emit_open(out, key, '[');
    for (size_t i = 0; i < count; i++)
        emit_integer(out, NULL, bytes[i]);
    emit_close(out, ']');
}

static void emit_table(GString *out, const char *key, const void *bytes, size_t rows, size_t cols)
{
    emit_open(out, key, '[');
    for (size_t row = 0; row < rows; row++)
        wire_emit_bytes(out, NULL, (const uint8_t *)bytes + row * cols, cols);
    emit_close(out, ']');
}

bool wire_read_map(json value, hepta_grid_map *map, hepta_error *err)
{
    return wire_read_tiles(json_get(value, "tiles"), "tiles", map->tiles, err) &&
           read_table(json_get(value, "start_locations"), "start_locations", PLAYERS, 2, SIDE - 1,
                      map->start_locations, err) &&
           wire_read_bytes(json_get(value, "start_directions"), "start_directions", PLAYERS, 3,
                           map->start_directions, err) &&
           map_check(map, err);
}

void wire_emit_map(GString *out, const char *key, const hepta_grid_map *map)
{
    emit_open(out, key, '{');
    emit_table(out, "tiles", map->tiles, SIDE, SIDE);
    emit_table(out, "start_locations", map->start_locations, PLAYERS, 2);
    wire_emit_bytes(out, "start_directions", map->start_directions, PLAYERS);
    emit_close(out, '}');
}

static bool read_member(json object, const char *key, int most, uint8_t *byte, hepta_error *err)
{
    int number = 0;
    bool ok = wire_read_number(json_get(object, key), key, 0, most, &number, err);
    *byte = (uint8_t)number;
    return ok;
}

bool wire_read_observation(json value, observation *o, hepta_error *err)
{
    return read_table(json_get(value, "viewcone"), "viewcone", VIEW_ROWS, VIEW_COLS, UINT8_MAX,
                      o->viewcone, err) &&
           read_member(value, "direction", 3, &o->direction, err) &&
           wire_read_bytes(json_get(value, "location"), "location", 2, SIDE - 1, o->location,
                           err) &&
           read_member(value, "scout", 1, &o->scout, err) &&
           read_member(value, "step", ROUND_STEPS, &o->step, err);
}

void wire_emit_observation(GString *out, const char *key, const observation *o)
{
    emit_open(out, key, '{');
    emit_table(out, "viewcone", o->viewcone, VIEW_ROWS, VIEW_COLS);
    emit_integer(out, "direction", o->direction);
    wire_emit_bytes(out, "location", o->location, 2);
    emit_integer(out, "scout", o->scout);
    emit_integer(out, "step", o->step);
    emit_close(out, '}');
}

bool wire_numbers_equal(json list, const int *numbers, size_t count)
{
    bool equal = list.kind == JSON_ARRAY && json_count(list) == count;
    json_each (element, list)
        equal = equal && json_number(element.value, NAN) == numbers[element.index];
    return equal;
}
