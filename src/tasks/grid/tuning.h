/* The agent's numbers. Most were fitted by random perturbation, in games against the scripted
 * players on other seeds than bench/grid.py uses. The sizes of the searches keep a decision well
 * within its time. */
#pragma once

/* How a player that is going somewhere moves: the weights of its actions, where forward is 1. */
#define ROAM_BACK 0.44F
#define ROAM_TURN 0.2F
#define ROAM_STAY 0.0072F
#define LURE_MISSION 1.0F /* to a scout, of a cell ahead; a recon point is 1 */
#define LURE_EMPTY 0.84F
#define LURE_UNSEEN 1.1F
#define RUSH_FADE 0.79F /* to a hunter, for each cell from the scout's start */
#define RUSH_STEPS 25   /* for which hunters head there */

/* How it reacts to an opponent. */
#define ALARM_LEAD 4      /* at or below which a scout flees */
#define ALARM_AHEAD 0.27F /* added to the odds of each move */
#define ALARM_BACK 0.2F
#define ALARM_TURN 0.1F
#define ALARM_STAY 0.072F
#define SLIP_FLEEING 0.066F /* how much rarer a move is for each unit that it is worse */
#define SLIP_CHASING 0.3F
#define HABIT_DOUBT 0.34F /* what those odds are worth, in moves seen */

/* The guard. */
#define PRIOR_RANDOM 0.21F /* weights of the kinds of scout */
#define PRIOR_GREEDY 0.21F
#define PRIOR_WARY 0.45F
#define CLUE_RECENCY 3       /* cells of distance that a step of age costs a clue */
#define LOOK_AHEAD 6         /* steps that a far scout is taken to move */
#define GUARD_DELAY 15       /* steps expected to be lost at another guard's cell */
#define GUARD_BUMP 0.79F     /* on the value of walking into one */
#define SUSPECT_LEAST 0.019F /* chance of a pose, to plan a pursuit from it */
#define PURSUIT_STATES 6093
#define PURSUIT_SWEEPS 8
#define PURSUIT_REACH 12     /* the most at which states are added */
#define PURSUIT_CLOSE 2      /* the reach within which left and right are one */
#define PURSUIT_LEAST 0.054F /* chance of a move, to add its state */
#define PURSUIT_DISCOUNT 0.949F
#define PURSUIT_STALE 0.094F   /* further, for each time that a state has come up */
#define DEAD_END_CHANCE 0.015F /* that an unseen cell traps a scout that flees */
#define WORTH_NEAR 0.52F       /* guessed for a state outside the plan */
#define WORTH_RANDOM 0.4F      /* added to that if the scout is random */
#define WORTH_FADE 0.87F       /* for each action to the scout */
#define WORTH_TRAPPED 0.89F

/* The scout's risks. */
#define PRIOR_NO_HUNTER 0.5F /* weights of one choice of hunters among the guards */
#define PRIOR_ONE_HUNTER 0.02F
#define PRIOR_TWO_HUNTERS 0.03F
#define PRIOR_ALL_HUNTERS 0.36F
#define TRAP_SOON_STEPS 4
#define TRAP_LATER_STEPS 14
#define TRAP_SOON_CHANCE 0.72F /* that a real hunter springs such a trap */
#define TRAP_LATER_CHANCE 0.43F
#define MEETING_FADE 0.3F /* of the risk from a random guard, for each step ahead */
#define MEETING_FLOOR 0.033F
#define EXPOSURE_NOW 0.99F /* on the risk from hunters that are not followed */
#define EXPOSURE_EARLY 0.28F
#define EXPOSURE_LATE 0.12F
#define CHASER_LEAST 0.066F /* chance of a hunter's stance, to follow it */
#define CHASER_REACH 12
#define CHASE_STEPS 16
#define CHASE_FADE 0.85F     /* of a chaser's risk, for each step ahead */
#define CHASE_UNSURE 0.38F   /* risk of meeting a wall with a chaser close */
#define CHASE_CLOSE 0.0026F  /* risk of a step, for each action that it is closer */
#define POINTS_A_STEP 1.6F   /* that a capture would also cost */
#define POINTS_A_HUNTER 0.2F /* less for each hunter */

/* The scout's route. */
#define UNSEEN_POINTS 2.4F /* above the true 1.8, as a look brings choices */
#define UNSEEN_EDGE_COST 0.44F
#define BACKWARD_COST 0.11F /* as less is seen behind */
#define WAIT_STEPS 4        /* ahead, within which it may stay */
#define ROUTE_WIDTH 2
#define ROUTE_STEPS 38 /* unless the map is known: then to the end of the round */
#define ROUTE_DISCOUNT 0.958F
#define MARGIN_UNKNOWN 15.0F
#define MARGIN_KNOWN 25.0F
#define MARGIN_CHASED 40.0F
#define TOUR_WIDTH 32
#define TOUR_MARGIN 30.0F
