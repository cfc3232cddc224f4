/* SigLIP (Zhai et al., 2023), with the weight names of transformers. Needs only nn. */
#pragma once

#include "nn/load.h"

enum { SIGLIP_MAX_LAYERS = 64, SIGLIP_MAX_POSITIONS = 256 };

typedef struct {
    int layers, width, heads, hidden;
    float epsilon;
} siglip_stack;

/* Both towers give vectors of vision.width. */
typedef struct {
    siglip_stack vision, text;
    int side, patch; /* of a picture and of a patch, in pixels */
    int vocabulary, text_positions;
} siglip_config;

typedef struct {
    nn_layer_norm attention_norm, mlp_norm;
    nn_matrix qkv, out; /* [3 * width, width], [width, width] */
    nn_matrix up, down; /* [hidden, width], [width, hidden] */
} siglip_layer;

typedef struct {
    siglip_config config;
    nn_conv patches;
    nn_tensor positions; /* [patches, width] */
    siglip_layer layers[SIGLIP_MAX_LAYERS];
    nn_layer_norm norm;
    /* One learned query attends to all patches. Its `qkv` holds only keys and values. */
    nn_tensor query; /* [1, width] */
    siglip_layer pool;
} siglip_vision;

typedef struct {
    siglip_config config;
    nn_matrix tokens;    /* table [vocabulary, width] */
    nn_matrix positions; /* table [text_positions, width] */
    siglip_layer layers[SIGLIP_MAX_LAYERS];
    nn_layer_norm norm;
    nn_matrix head; /* [vision.width, width] */
} siglip_text;

/* Failures stay in the loader. */
void siglip_vision_load(siglip_vision *net, nn_loader *l, const siglip_config *config);
void siglip_text_load(siglip_text *net, nn_loader *l, const siglip_config *config);

/* pixels [count, side, side, 3] from -1 to 1  ->  vectors [count, vision.width], of any length. */
void siglip_see(const siglip_vision *net, nn_stream *s, const float *pixels, int count,
                float *vectors);

/* tokens [count, text_positions], padded  ->  vectors [count, vision.width], of any length. */
void siglip_read(const siglip_text *net, nn_stream *s, const int *tokens, int count,
                 float *vectors);
