/* The game's things as the contest writes them in JSON. A failure names the field. */
#pragma once

#include "base/json.h"
#include "tasks/grid/board.h"

/* A whole number from `least` to `most`, or a list of `count` of them. */
bool wire_read_number(json value, const char *field, int least, int most, int *number,
                      hepta_error *err);
bool wire_read_bytes(json list, const char *field, size_t count, int most, uint8_t *bytes,
                     hepta_error *err);
bool wire_read_tiles(json value, const char *field, uint8_t tiles[SIDE][SIDE], hepta_error *err);
void wire_emit_bytes(GString *out, const char *key, const uint8_t *bytes, size_t count);

bool wire_read_map(json value, hepta_grid_map *map, hepta_error *err);
void wire_emit_map(GString *out, const char *key, const hepta_grid_map *map);

/* Checks the form alone; see view_check. */
bool wire_read_observation(json value, observation *o, hepta_error *err);
void wire_emit_observation(GString *out, const char *key, const observation *o);

bool wire_numbers_equal(json list, const int *numbers, size_t count);
