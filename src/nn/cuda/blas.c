/* Large plain products on cuBLASLt, which has kernels made for each generation of card. */
#include "nn/cuda/cuda.h"

#include <cublasLt.h>

/* Its GELU is the tanh form, which is within 5e-4 of the other: as near as fp16 can tell. */
static cublasLtEpilogue_t epilogue_of(const cuda_product *p)
{
    int activation = p->activation == NN_GELU || p->activation == NN_GELU_TANH
                         ? CUBLASLT_EPILOGUE_GELU
                     : p->activation == NN_RELU ? CUBLASLT_EPILOGUE_RELU
                                                : 0;
    int all = activation | (p->bias.data ? CUBLASLT_EPILOGUE_BIAS : 0);
    return all ? all : CUBLASLT_EPILOGUE_DEFAULT;
}

/* cuBLAS thinks in columns, so it is asked for out' = weights * in'. Each call returns 0 if well.
 */
bool cuda_blas_multiply(cuda_stream *q, const cuda_product *p)
{
    const cublasOperation_t transposed = CUBLAS_OP_T;
    const cublasLtEpilogue_t epilogue = epilogue_of(p);
    const cuda_view add = p->add.data ? p->add : p->out;
    const float one = 1, add_factor = p->add.data ? 1 : 0;
    cublasLtMatmulDescOpaque_t product;
    cublasLtMatrixLayoutOpaque_t a, b, c, d;
    return !((!q->blas && cublasLtCreate((cublasLtHandle_t *)&q->blas)) ||
             cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F) ||
             cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                            sizeof transposed) ||
             cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                                            sizeof epilogue) ||
             cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                                            &p->bias.data, sizeof p->bias.data) ||
             cublasLtMatrixLayoutInit(&a, CUDA_R_16F, p->channels, p->cols, p->depth) ||
             cublasLtMatrixLayoutInit(&b, CUDA_R_16F, p->channels, p->rows, p->in.stride) ||
             cublasLtMatrixLayoutInit(&c, CUDA_R_16F, p->cols, p->rows, add.stride) ||
             cublasLtMatrixLayoutInit(&d, CUDA_R_16F, p->cols, p->rows, p->out.stride) ||
             cublasLtMatmul(q->blas, &product, &one, p->weights, &a, p->in.data, &b, &add_factor,
                            add.data, &c, p->out.data, &d, NULL, q->spares[SPARE_BLAS].memory,
                            BLAS_WORKSPACE, q->stream));
}

void cuda_blas_close(cuda_stream *q)
{
    if (q->blas)
        cublasLtDestroy(q->blas);
}
