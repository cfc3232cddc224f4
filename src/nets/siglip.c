#include "nets/siglip.h"

#include <stdlib.h>

static void load_mlp(siglip_layer *layer, nn_loader *l, const char *norm, const siglip_stack *stack)
{
    layer->mlp_norm = nn_load_norm(l, norm, stack->width, stack->epsilon);
    layer->up = nn_load_linear(l, "mlp.fc1", stack->hidden, stack->width);
    layer->down = nn_load_linear(l, "mlp.fc2", stack->width, stack->hidden);
}

static void load_layers(siglip_layer *layers, nn_loader *l, const char *tower,
                        const siglip_stack *stack)
{
    const int width = stack->width;
    for (int i = 0; i < stack->layers; i++) {
        nn_load_scope(l, "%s.encoder.layers.%d.", tower, i);
        layers[i].attention_norm = nn_load_norm(l, "layer_norm1", width, stack->epsilon);
        layers[i].qkv =
            nn_load_linear(l, "self_attn.q_proj+self_attn.k_proj+self_attn.v_proj", width, width);
        layers[i].out = nn_load_linear(l, "self_attn.out_proj", width, width);
        load_mlp(&layers[i], l, "layer_norm2", stack);
    }
    nn_load_scope(l, "%s.", tower);
}

/* The query does not depend on the picture, so it is projected here, once. */
static void load_pool(siglip_vision *net, nn_loader *l)
{
    const int width = net->config.vision.width;
    nn_load_scope(l, "vision_model.head.");
    float *weights = nn_load_values(l, "attention.in_proj_weight", (nn_shape){{3 * width, width}});
    float *bias = nn_load_values(l, "attention.in_proj_bias", (nn_shape){{3 * width}});
    float *probe = nn_load_values(l, "probe", (nn_shape){{1, 1, width}});
    if (weights && bias && probe) {
        for (int row = 0; row < width; row++)
            for (int col = 0; col < width; col++)
                bias[row] += weights[(size_t)row * width + col] * probe[col];
        net->query = nn_make_tensor(l, bias, 1, width);
        net->pool.qkv =
            nn_make_matrix(l, weights + (size_t)width * width, 2 * width, width, NN_PRODUCT);
        net->pool.qkv.bias = nn_make_tensor(l, bias + width, 1, 2 * width);
    }
    free(weights);
    free(bias);
    free(probe);
    net->pool.out = nn_load_linear(l, "attention.out_proj", width, width);
    load_mlp(&net->pool, l, "layernorm", &net->config.vision);
}

static int patch_count(const siglip_config *c)
{
    return (c->side / c->patch) * (c->side / c->patch);
}

void siglip_vision_load(siglip_vision *net, nn_loader *l, const siglip_config *config)
{
    const int width = config->vision.width;
    const nn_extent patch = {config->patch, config->patch};
    net->config = *config;
    load_layers(net->layers, l, "vision_model", &config->vision);
    net->patches = nn_load_conv2d(l, "embeddings.patch_embedding", width, 3,
                                  (nn_sliding){.kernel = patch, .stride = patch}, NN_FINE_PRODUCT);
    net->positions = nn_load_tensor(l, "embeddings.position_embedding", patch_count(config), width);
    net->norm = nn_load_norm(l, "post_layernorm", width, config->vision.epsilon);
    load_pool(net, l);
}

void siglip_text_load(siglip_text *net, nn_loader *l, const siglip_config *config)
{
    const int width = config->text.width;
    net->config = *config;
    nn_load_scope(l, "text_model.embeddings.");
    net->tokens = nn_load_table(l, "token_embedding", config->vocabulary, width);
    net->positions = nn_load_table(l, "position_embedding", config->text_positions, width);
    load_layers(net->layers, l, "text_model", &config->text);
    net->norm = nn_load_norm(l, "final_layer_norm", width, config->text.epsilon);
    net->head = nn_load_linear(l, "head", config->vision.width, width);
}

static void feed_forward(nn_stream *s, nn_tensor x, const siglip_layer *layer)
{
    int mark = nn_mark(s);
    nn_tensor hidden = nn_scratch(s, x.rows, layer->up.rows);
    nn_linear(s, hidden, x, &layer->up,
              (nn_fused){.norm = &layer->mlp_norm, .activation = NN_GELU_TANH});
    nn_linear(s, x, hidden, &layer->down, (nn_fused){.add = x});
    nn_release(s, mark);
}

/* x [sequences * length, width], in place. */
static void encode(nn_stream *s, nn_tensor x, const siglip_layer *layers, const siglip_stack *stack,
                   int sequences)
{
    const int width = stack->width;
    for (const siglip_layer *layer = layers; layer < layers + stack->layers; layer++) {
        int mark = nn_mark(s);
        nn_tensor qkv = nn_scratch(s, x.rows, 3 * width), mixed = nn_scratch(s, x.rows, width);
        nn_linear(s, qkv, x, &layer->qkv, (nn_fused){.norm = &layer->attention_norm});
        nn_attention_each(s, mixed, nn_cols(qkv, 0, width), nn_cols(qkv, width, width),
                          nn_cols(qkv, 2 * width, width), stack->heads, sequences);
        nn_linear(s, x, mixed, &layer->out, (nn_fused){.add = x});
        nn_release(s, mark);
        feed_forward(s, x, layer);
    }
}

void siglip_see(const siglip_vision *net, nn_stream *s, const float *pixels, int count,
                float *vectors)
{
    const int width = net->config.vision.width, side = net->config.side;
    const int patches = patch_count(&net->config), mark = nn_mark(s);
    nn_tensor x = nn_scratch(s, count * patches, width);
    nn_tensor pooled = nn_exact_scratch(s, count, width);
    int before_pictures = nn_mark(s);
    nn_tensor pictures = nn_scratch(s, count * side * side, 3);
    nn_upload(s, pictures, pixels);
    for (int i = 0; i < count; i++)
        nn_convolve(s, nn_rows(x, i * patches, patches),
                    nn_rows(pictures, i * side * side, side * side), side, side, &net->patches,
                    (nn_fused){.add = net->positions});
    nn_release(s, before_pictures);
    encode(s, x, net->layers, &net->config.vision, count);

    nn_tensor kv = nn_scratch(s, x.rows, 2 * width), mixed = nn_scratch(s, count, width);
    nn_linear(s, kv, x, &net->pool.qkv, (nn_fused){.norm = &net->norm});
    for (int i = 0; i < count; i++) {
        nn_tensor own = nn_rows(kv, i * patches, patches);
        nn_attention(s, nn_rows(mixed, i, 1), net->query, nn_cols(own, 0, width),
                     nn_cols(own, width, width), net->config.vision.heads);
    }
    nn_linear(s, pooled, mixed, &net->pool.out, (nn_fused){0});
    feed_forward(s, pooled, &net->pool);
    nn_download(s, vectors, pooled);
    nn_release(s, mark);
}

void siglip_read(const siglip_text *net, nn_stream *s, const int *tokens, int count, float *vectors)
{
    const int width = net->config.text.width, length = net->config.text_positions;
    const int mark = nn_mark(s);
    nn_tensor x = nn_scratch(s, count * length, width);
    nn_tensor pooled = nn_exact_scratch(s, count, net->head.rows);
    int positions[SIGLIP_MAX_POSITIONS];
    for (int i = 0; i < length; i++)
        positions[i] = i;
    nn_lookup(s, x, &net->tokens, tokens, false);
    for (int i = 0; i < count; i++)
        nn_lookup(s, nn_rows(x, i * length, length), &net->positions, positions, true);
    encode(s, x, net->layers, &net->config.text, count);

    /* Each text is summed up by its last position. */
    nn_tensor last = nn_cols(nn_windows(x, length, length), (length - 1) * width, width);
    nn_linear(s, pooled, last, &net->head, (nn_fused){.norm = &net->norm});
    nn_download(s, vectors, pooled);
    nn_release(s, mark);
}
