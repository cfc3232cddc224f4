/* The rules: one round, step by step, and what each player observes. */
#pragma once

#include "tasks/grid/sight.h"

/* Bits of game.events: those of the public interface. */
enum { GAME_OVER = HEPTA_GRID_CAPTURED | HEPTA_GRID_TIME_UP };

enum { GAME_ROW = SIDE + VIEW_OWN };

typedef struct {
    /* The board and the players as they look in each direction, with a margin of zeros, so that
     * a viewcone is seven short runs of bytes. Rows go ahead, and share their margins. */
    uint8_t facing[4][(SIDE + VIEW_ROWS) * GAME_ROW];
    const sight *sight;
    int poses[PLAYERS];
    int scout, step;
    int rewards[PLAYERS]; /* of the last step */
    unsigned events;
} game;

void game_start(game *g, const hepta_grid_map *map, int scout);

/* Each action is below ACTIONS, and the round is not over. */
void game_step(game *g, const uint8_t actions[PLAYERS]);

void game_observe(const game *g, int player, observation *o);

/* Asks the processor for the memory that the next step will read. */
void game_prefetch(const game *g);

/* As on the map, less what has been collected. */
uint8_t game_tile(const game *g, int cell);
