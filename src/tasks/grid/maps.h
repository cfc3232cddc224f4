/* Maps: the Novice one, where players start, and what makes one playable. */
#pragma once

#include "tasks/grid/board.h"

/* A guard starts somewhere in a square of this side. */
enum { MAP_START_SPAN = SIDE / 2 };

/* The top left cell of that square. Slot 0 is the scout's, which starts right there. */
static inline int map_start_corner(int slot)
{
    return MAP_START_SPAN * (SIDE * (slot / 2) + slot % 2);
}

static inline int map_start_pose(const hepta_grid_map *map, int slot)
{
    const uint8_t *at = map->start_locations[slot];
    return pose_at(SIDE * at[0] + at[1], map->start_directions[slot]);
}

extern const hepta_grid_map map_novice;

/* Fails, naming the field, unless the game can be played on it. */
bool map_check(const hepta_grid_map *map, hepta_error *err);
