/* A stream's queue of commands, the graphs that replay it, and its pinned memory. */
#include "nn/cuda/cuda.h"

#include <stdlib.h>
#include <string.h>

enum {
    REPLAYS = 128,
    CAPTURE_AFTER = 2,   /* plain runs; making a graph costs as much as several */
    WORTH_CAPTURING = 8, /* commands */
};

/* A queue that has run before. */
struct cuda_replay {
    cuda_command *commands;
    int count, runs;
    uint64_t last_run;
    cudaGraphExec_t graph;
};

bool cuda_queue_open(cuda_stream *q, hepta_error *err)
{
    return ((q->replays = calloc(REPLAYS, sizeof *q->replays)) ||
            fail(err, HEPTA_NO_MEMORY, "out of memory")) &&
           cuda_succeeded(err, cudaStreamCreateWithFlags(&q->stream, cudaStreamNonBlocking)) &&
           cuda_succeeded(err, cudaMallocHost((void **)&q->pinned, STAGING_BYTES)) &&
           cuda_succeeded(err, cudaMalloc((void **)&q->mirror, STAGING_BYTES));
}

static void forget(struct cuda_replay *r)
{
    if (r->graph)
        cudaGraphExecDestroy(r->graph);
    free(r->commands);
    *r = (struct cuda_replay){0};
}

void cuda_queue_close(cuda_stream *q)
{
    for (int i = 0; q->replays && i < REPLAYS; i++)
        forget(&q->replays[i]);
    free(q->replays);
    cudaFree(q->mirror);
    cudaFreeHost(q->pinned);
    if (q->stream)
        cudaStreamDestroy(q->stream);
}

static cudaError_t launch_all(const cuda_device *gpu, cuda_stream *q)
{
    cudaLaunchAttribute early = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                 .val.programmaticStreamSerializationAllowed = 1};
    cudaError_t status = cudaSuccess;
    for (cuda_command *c = q->queue; c < q->queue + q->queued && status == cudaSuccess; c++) {
        if (c->blas && cuda_blas_multiply(q, &c->arguments.product))
            continue;
        const cuda_kernel *k = &gpu->kernels[c->kernel];
        cudaLaunchConfig_t config = {.gridDim = {c->blocks[0], c->blocks[1], c->blocks[2]},
                                     .blockDim = {k->threads, 1, 1},
                                     .dynamicSmemBytes = k->shared_bytes,
                                     .stream = q->stream,
                                     .attrs = &early,
                                     .numAttrs = gpu->overlaps && c > q->queue};
        status = cudaLaunchKernelExC(&config, (const void *)k->function, (void *[]){&c->arguments});
    }
    return status;
}

/* Leaves no graph if anything goes wrong; the queue then runs plainly, and reports it. */
static void capture(const cuda_device *gpu, cuda_stream *q, struct cuda_replay *r)
{
    if (cudaStreamBeginCapture(q->stream, cudaStreamCaptureModeThreadLocal) != cudaSuccess)
        return;
    cudaGraph_t graph = NULL;
    cudaError_t launched = launch_all(gpu, q);
    if (cudaStreamEndCapture(q->stream, &graph) != cudaSuccess || launched != cudaSuccess ||
        cudaGraphInstantiate(&r->graph, graph, 0) != cudaSuccess) {
        r->graph = NULL;
        cudaGetLastError();
    }
    if (graph)
        cudaGraphDestroy(graph);
}

/* The record of this very queue, made in place of the stalest if there is none. */
static struct cuda_replay *replay_of(cuda_stream *q)
{
    size_t bytes = q->queued * sizeof *q->queue;
    struct cuda_replay *stalest = q->replays;
    for (struct cuda_replay *r = q->replays; r < q->replays + REPLAYS; r++) {
        if (r->count == q->queued && memcmp(r->commands, q->queue, bytes) == 0)
            return r;
        stalest = r->last_run < stalest->last_run ? r : stalest;
    }
    forget(stalest);
    if ((stalest->commands = malloc(bytes))) {
        memcpy(stalest->commands, q->queue, bytes);
        stalest->count = q->queued;
    }
    return stalest;
}

static void send_staged(nn_stream *s)
{
    cuda_stream *q = s->state;
    if (q->sent == q->staged)
        return;
    cuda_succeeded(&s->error,
                   cudaMemcpyAsync(q->mirror + q->sent, q->pinned + q->sent, q->staged - q->sent,
                                   cudaMemcpyHostToDevice, q->stream));
    q->sent = q->staged;
    q->busy = true;
}

static void run(nn_stream *s)
{
    cuda_stream *q = s->state;
    send_staged(s);
    struct cuda_replay *r = q->queued >= WORTH_CAPTURING ? replay_of(q) : NULL;
    if (r) {
        r->last_run = ++q->runs;
        if (r->runs <= CAPTURE_AFTER && r->runs++ == CAPTURE_AFTER)
            capture(s->device->state, q, r);
    }
    cuda_succeeded(&s->error, r && r->graph ? cudaGraphLaunch(r->graph, q->stream)
                                            : launch_all(s->device->state, q));
    q->busy |= q->queued > 0;
    q->queued = 0;
}

cuda_command *cuda_enqueue(nn_stream *s, cuda_kernel_name kernel, const void *arguments,
                           size_t bytes, dim3 blocks)
{
    cuda_stream *q = s->state;
    if (q->queued == QUEUE_MOST)
        run(s);
    cuda_command *c = memset(&q->queue[q->queued], 0, sizeof *c);
    memcpy(&c->arguments, arguments, bytes);
    c->kernel = kernel;
    memcpy(c->blocks, &blocks, sizeof c->blocks);
    /* An operation that failed half way may have named memory that it did not get. */
    q->queued += !nn_failed(s);
    return c;
}

void cuda_wait(nn_stream *s)
{
    cuda_stream *q = s->state;
    if (!q)
        return;
    run(s);
    if (q->busy)
        cuda_succeeded(&s->error, cudaStreamSynchronize(q->stream));
    q->staged = q->sent = 0;
    q->busy = false;
}

void *cuda_stage(nn_stream *s, size_t bytes, void **host)
{
    cuda_stream *q = s->state;
    if (q->staged + bytes > STAGING_BYTES - STAGING_RESULTS)
        cuda_wait(s);
    /* What is ready crosses the bus while the caller fills the next piece. */
    if (q->staged - q->sent >= STAGING_PIECE / 2)
        send_staged(s);
    size_t at = q->staged;
    q->staged += nn_round_up(bytes, 16);
    *host = q->pinned + at;
    return q->mirror + at;
}

void *cuda_results(nn_stream *s)
{
    return ((cuda_stream *)s->state)->mirror + STAGING_BYTES - STAGING_RESULTS;
}

void *cuda_collect(nn_stream *s, size_t bytes)
{
    cuda_stream *q = s->state;
    char *host = q->pinned + STAGING_BYTES - STAGING_RESULTS;
    run(s);
    cuda_succeeded(&s->error, cudaMemcpyAsync(host, cuda_results(s), bytes, cudaMemcpyDeviceToHost,
                                              q->stream));
    q->busy = true;
    cuda_wait(s);
    return host;
}
