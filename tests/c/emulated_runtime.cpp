/* The calls of the CUDA runtime that the back end makes, on the emulated GPU; and the driver's
 * cuInit, so that the emulated module can stand in for libcuda.so.1 as well. There is no cuBLASLt.
 *
 * EMULATED_CAPABILITY (75 for a T4) and EMULATED_MIB describe the card. */
#include <cstring>
#include <map>
#include <mutex>
#include <sys/mman.h>
#include <vector>

#include "emulated_gpu.h"

#include <cuda_runtime_api.h>

#include "nn/cuda/kernels.h"

namespace
{
struct launch {
    cudaLaunchConfig_t config;
    void (*function)(cuda_arguments);
    cuda_arguments arguments;
};

std::mutex card;
std::map<void *, size_t> allocations;
size_t allocated;

size_t setting(const char *name, size_t usual)
{
    const char *value = getenv(name);
    return value ? strtoul(value, nullptr, 10) : usual;
}

void run(const launch &l)
{
    std::lock_guard<std::mutex> held(card);
    emulate(
        [](const void *self) {
            ((const launch *)self)->function(((const launch *)self)->arguments);
        },
        &l, l.config.gridDim, (int)l.config.blockDim.x, l.config.dynamicSmemBytes);
}

/* An allocation ends where a page that cannot be touched begins. */
constexpr size_t PAGE = 64 << 10;

size_t pages_for(size_t bytes)
{
    return (bytes + PAGE - 1) / PAGE * PAGE;
}
} // namespace

struct CUgraph_st {
    std::vector<launch> launches;
};

struct CUgraphExec_st : CUgraph_st {
};

struct CUstream_st {
    CUgraph_st *capturing;
};

extern "C" {
HEPTA_API int cuInit(unsigned flags)
{
    return 0;
}

bool cuda_blas_multiply(void *stream, const cuda_product *product)
{
    return false;
}

void cuda_blas_close(void *stream)
{
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *prop, int device)
{
    *prop = {"emulated GPU"};
    prop->major = (int)setting("EMULATED_CAPABILITY", 90) / 10;
    prop->minor = (int)setting("EMULATED_CAPABILITY", 90) % 10;
    prop->multiProcessorCount = 12;
    return cudaSuccess;
}

cudaError_t cudaGetLastError()
{
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return "emulated failure";
}

cudaError_t cudaFuncSetAttribute(const void *func, cudaFuncAttribute attr, int value)
{
    size_t most = setting("EMULATED_CAPABILITY", 90) < 80 ? 64 << 10 : 99 << 10;
    return (size_t)value <= most ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    std::lock_guard<std::mutex> held(card);
    size = (size + 15) / 16 * 16;
    if (allocated + size > setting("EMULATED_MIB", 4096) << 20)
        return cudaErrorMemoryAllocation;
    auto *start = (char *)mmap(nullptr, pages_for(size) + PAGE, PROT_NONE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(start, pages_for(size), PROT_READ | PROT_WRITE);
    *devPtr = start + pages_for(size) - size;
    allocated += allocations[*devPtr] = size;
    return cudaSuccess;
}

cudaError_t cudaFree(void *devPtr)
{
    std::lock_guard<std::mutex> held(card);
    if (devPtr) {
        size_t size = allocations.at(devPtr);
        munmap((char *)devPtr + size - pages_for(size), pages_for(size) + PAGE);
        allocations.erase(devPtr);
        allocated -= size;
    }
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    return (*ptr = malloc(size)) ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFreeHost(void *ptr)
{
    free(ptr);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    memset(devPtr, value, count);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    memcpy(dst, src, count);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags)
{
    *pStream = new CUstream_st{};
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args)
{
    launch l = {*config, (void (*)(cuda_arguments))func, *(const cuda_arguments *)args[0]};
    const dim3 grid = config->gridDim;
    if (!grid.x || !grid.y || !grid.z || grid.y > UINT16_MAX || grid.z > UINT16_MAX)
        return cudaErrorInvalidConfiguration;
    if (config->stream->capturing)
        config->stream->capturing->launches.push_back(l);
    else
        run(l);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode)
{
    stream->capturing = new CUgraph_st;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    *pGraph = stream->capturing;
    stream->capturing = nullptr;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags)
{
    *pGraphExec = new CUgraphExec_st{*graph};
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    for (const launch &l : graphExec->launches)
        run(l);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec)
{
    delete graphExec;
    return cudaSuccess;
}
}
