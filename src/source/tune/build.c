#include "source/tune/build.h"

#include "source/tune/nvrtc.h"
#include "source/tune/ptx.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    Gpu *gpu;
    const TunePlan *plan;
    KernelFile source;
    CudaCode code; /* its signatures serve every language */
    Text *log;
} KernelBuild;

static void *load(KernelBuild *build, const char *text, const char *options, Error *error)
{
    void *module = gpu_build(build->gpu, text, options, build->log);
    if (gpu_ok(build->gpu))
        return module;
    fail(error, "%s does not compile.%s%s", build->plan->path, build->log->length ? "" : " ",
         build->log->length ? "" : build->gpu->trouble.error.message);
    build->gpu->trouble = (Trouble){0};
    return NULL;
}

static void *build_opencl(KernelBuild *build, Error *error)
{
    AUTO_FREE char *options = strings_join(&build->plan->compiler_options, " ");
    AUTO_FREE char *folder = kernel_file_folder(&build->source);
    AUTO_TEXT Text all_options = {0};
    text_add(&all_options, "-cl-kernel-arg-info %s", options);
    /* Not every driver understands quotes, so a folder with spaces goes by its descriptor, which
     * stays open as long as the worker. */
    int descriptor = strpbrk(folder, " \t\"'") ? open(folder, O_PATH | O_CLOEXEC) : -1;
    if (descriptor >= 0)
        text_add(&all_options, " -I /proc/%d/fd/%d", getpid(), descriptor);
    else
        text_add(&all_options, " -I %s", folder);

    /* Without a #line, messages name the driver's temporary file. */
    AUTO_FREE char *name = text_printable(build->plan->path);
    for (char *odd = name; (odd = strpbrk(odd, "\"\\"));)
        *odd = '?';
    AUTO_FREE char *text = text_format("#line 1 \"%s\"\n%s", name, text_view(&build->source.text));
    void *program = load(build, text, text_view(&all_options), error);
    return program && opencl_signatures(program, &build->code.signatures, error) ? program : NULL;
}

static void *build_ptx(KernelBuild *build, Error *error)
{
    ptx_blank_comments(build->source.text.data);
    build->code.signatures = ptx_signatures(build->source.text.data);
    return load(build, build->source.text.data, "", error);
}

static void *build_cuda(KernelBuild *build, Error *error)
{
    const Facts *facts = build->gpu->facts;
    int version = gpu_driver_version(build->gpu);
    if (!gpu_ok(build->gpu))
        return NULL;
    CudaJob job = {
        .source = &build->source,
        .kernels = &build->plan->kernels,
        .options = &build->plan->compiler_options,
        .architecture = fact_int(facts, FACT_CC_MAJOR, 0) * 10 + fact_int(facts, FACT_CC_MINOR, 0),
        .newest_major = version / 1000,
    };
    if (!nvrtc_compile(&job, &build->code, build->log, error))
        return NULL;
    return load(build, build->code.image, "", error);
}

static bool find_kernels(KernelBuild *build, void *module, UserKernels *kernels, Error *error)
{
    const TunePlan *plan = build->plan;
    const Strings *wanted = build->code.symbols.count ? &build->code.symbols : &plan->kernels;
    AUTO_STRINGS Strings symbols = {0};
    FOR_EACH(name, *wanted) {
        const Signature *signature = signatures_find(&build->code.signatures, name, error);
        if (!signature || !signature_accepts(signature, &plan->specs, &plan->arguments, error))
            return false;
        if (strings_contain(&symbols, signature->symbol))
            return fail(error, "The kernel %s is named twice.", signature->name);
        strings_add(&symbols, signature->symbol);
        /* Overloads can differ in ways that --arg does not tell apart. */
        bool name_taken = false;
        FOR_EACH(earlier, *kernels)
            name_taken |= text_equal(earlier.name, signature->name);
        char *described = signature_describe(signature);
        LIST_ADD(*kernels,
                 (UserKernel){gpu_find_kernel(build->gpu, module, signature->symbol),
                              text_copy(name_taken ? described : signature->name), described});
    }
    return true;
}

bool build_kernels(Gpu *gpu, const TunePlan *plan, UserKernels *kernels, Text *log, Error *error)
{
    static void *(*const builders[])(KernelBuild *, Error *) = {
        [LANGUAGE_CUDA] = build_cuda, [LANGUAGE_PTX] = build_ptx, [LANGUAGE_OPENCL] = build_opencl};
    KernelBuild build = {.gpu = gpu, .plan = plan, .log = log};
    void *module = kernel_file_read(plan->path, &build.source, error)
                       ? builders[build.source.language](&build, error)
                       : NULL;
    /* Warnings from a build that worked would only bury a wrong name or argument. */
    if (module && build.source.language != LANGUAGE_CUDA)
        text_clear(log);
    bool built = module && find_kernels(&build, module, kernels, error);
    cuda_code_clear(&build.code);
    kernel_file_clear(&build.source);
    return built;
}
