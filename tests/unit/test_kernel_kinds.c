/* Kernel names as the libraries write them, and what the table makes of each. */
#include "hardware/kernel_kinds.h"
#include "support/unit.h"

TEST(a_name_tells_class_type_and_trait)
{
    static const struct {
        const char *name, *class, *type, *trait;
    } kernels[] = {
        {"ncclDevKernel_AllReduce_Sum_bf16_RING_LL", CLASS_COLLECTIVE, NUMBERS_BF16, NULL},
        {"nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_TNT", CLASS_MATMUL, NUMBERS_BF16,
         TRAIT_TENSOR_CORES},
        {"ampere_sgemm_128x64_nn", CLASS_MATMUL, NUMBERS_FP32, TRAIT_CUDA_CORES},
        {"cutlass::Kernel2<cutlass_75_tensorop_bf16_s1688gemm_bf16_128x128_tn_align1>",
         CLASS_MATMUL, NUMBERS_BF16, TRAIT_MISALIGNED},
        {"cutlass::Kernel2<cutlass_80_tensorop_d884gemm_64x64_16x4_nn_align1>", CLASS_MATMUL,
         NUMBERS_FP64, NULL},
        {"cudnn::engines_precompiled::nchwToNhwcKernel<__half, __half, float>", CLASS_COPY,
         NUMBERS_FP16, TRAIT_LAYOUT_CHANGE},
        {"pytorch_flash::flash_fwd_kernel<cutlass::half_t>", CLASS_ATTENTION, NULL,
         TRAIT_TENSOR_CORES},
        {"softmax_warp_forward<c10::Half, c10::Half, float, 10, false, false>", CLASS_REDUCTION,
         NUMBERS_FP16, TRAIT_SOFTMAX},
        {"triton_poi_fused_add_mul_0", CLASS_ELEMENTWISE, NULL, TRAIT_FUSED},
        {"loop_add_fusion_4", CLASS_ELEMENTWISE, NULL, TRAIT_FUSED},
        {"loop_add_fusion", CLASS_ELEMENTWISE, NULL, TRAIT_MAYBE_FUSED},
        {"wrapped_add", CLASS_ELEMENTWISE, NULL, NULL},
        {"cupy_multiply__float64_float64_float64", CLASS_ELEMENTWISE, NUMBERS_FP64, NULL},
        {"cutlass::Kernel2<cutlass_80_tensorop_i16832gemm_s8_128x64_128x3_tn_align16>",
         CLASS_MATMUL, NUMBERS_INT8, TRAIT_TENSOR_CORES},
        {"cutlass_80_tensorop_z884gemm_32x32_16x4_nn_align1", CLASS_MATMUL, NUMBERS_FP64, NULL},
        {"double_buffered<float>", CLASS_OTHER, NUMBERS_FP32, NULL},
        {"relax<double2>", CLASS_OTHER, NUMBERS_FP64, NULL},
        {"relax", CLASS_OTHER, NULL, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        KernelKind kind = kernel_kind(kernels[i].name);
        assert_string_equal(kind.class, kernels[i].class);
        assert_string_equal(kind.type ?: "none", kernels[i].type ?: "none");
        assert_string_equal(kind.trait ?: "none", kernels[i].trait ?: "none");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_name_tells_class_type_and_trait)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
