#include "device/opencl_api.h"
#include "source/tune/signature.h"

static bool read_parameter(cl_kernel kernel, cl_uint index, Parameter *parameter)
{
    char type[512] = "";
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    if (opencl.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type - 1, type,
                                  NULL) ||
        opencl.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                                  &space, NULL) ||
        opencl.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers,
                                  &qualifiers, NULL))
        return false;
    parameter_spell(parameter, type);
    parameter->read_only =
        space == CL_KERNEL_ARG_ADDRESS_CONSTANT || (qualifiers & CL_KERNEL_ARG_TYPE_CONST);
    if (text_starts_with(type, "image") || text_equal(type, "sampler_t"))
        parameter->kind = PARAMETER_OPAQUE;
    else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        parameter->kind = PARAMETER_LOCAL;
    else if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
        parameter->kind = PARAMETER_POINTER;
    AUTO_FREE char *spelling =
        text_format("%s%s%s", parameter->kind == PARAMETER_LOCAL ? "local " : "",
                    parameter->read_only ? "const " : "", type);
    text_assign(&parameter->spelling, spelling);
    return true;
}

static bool read_kernel(cl_program program, Signature *signature)
{
    cl_kernel kernel = opencl.clCreateKernel(program, signature->symbol, NULL);
    if (!kernel)
        return false;
    cl_uint count = 0;
    bool read = opencl.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL) == 0;
    for (cl_uint i = 0; read && i < count; i++) {
        Parameter parameter = {0};
        read = read_parameter(kernel, i, &parameter);
        LIST_ADD(signature->parameters, parameter);
    }
    return read;
}

bool opencl_signatures(void *program, Signatures *signatures, Error *error)
{
    size_t size = 0;
    cl_int status = opencl.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
    AUTO_FREE char *list = alloc_zeroed(size + 1, 1);
    if (status != CL_SUCCESS ||
        (size > 0 &&
         opencl.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size, list, NULL) != 0))
        return fail(error, "The OpenCL driver does not list the file's kernels.");

    AUTO_STRINGS Strings names = strings_split(list, ";");
    FOR_EACH(name, names) {
        if (!*name)
            continue;
        Signature signature = {
            .symbol = text_copy(name), .name = text_copy(name), .shared_is_parameter = true};
        bool read = read_kernel(program, &signature);
        LIST_ADD(*signatures, signature);
        if (!read)
            return fail(error, "The OpenCL driver does not describe the kernel %s.", name);
    }
    return true;
}
