/* Loads the CUDA driver, and puts its errors into words. */
#include "device/cuda_api.h"

#include "device/library.h"

enum { NOT_INITIALIZED = 3, NO_GPU = 100 };

CudaApi cuda;

static const Symbol symbols[] = {
#define ENTRY(member, symbol, older, required, parameters) \
    {#symbol, older, offsetof(CudaApi, member), required},
    CUDA_FUNCTIONS(ENTRY)
#undef ENTRY
};

#define SEE_KERNEL_LOG "Look for NVRM and Xid lines in the kernel log (dmesg), then reset the GPU."
#define MATCH_VERSIONS \
    "Reboot if the driver was just upgraded; otherwise install the same version of the kernel " \
    "module and libcuda, and take any compat folder off LD_LIBRARY_PATH."
#define INSTALL_JIT \
    "Install the whole driver, with libnvidia-ptxjitcompiler, and unset CUDA_DISABLE_PTX_JIT."

static const struct {
    CUresult code;
    IncidentKind kind;
    const char *meaning, *advice;
} failures[] = {
    {2, INCIDENT_OCCUPIED, "there is not enough free memory",
     "Try again when other programs have freed memory."},
    {34, INCIDENT_UNAVAILABLE, "the libcuda that was found is the toolkit's stub, not a driver",
     "Take the stubs folder off LD_LIBRARY_PATH."},
    {35, INCIDENT_DRIVER, "the driver is older than its library", MATCH_VERSIONS},
    {46, INCIDENT_OCCUPIED, "the GPU is in exclusive or prohibited mode and admits no one else",
     "Wait for the process that holds it, or use --passive."},
    {NO_GPU, INCIDENT_UNAVAILABLE, "it sees no GPU",
     "Check that nvidia-smi lists one, that the nvidia_uvm module is loaded and, under MIG, "
     "that an instance exists."},
    {101, INCIDENT_DRIVER, "a device number is not valid",
     "Check CUDA_VISIBLE_DEVICES for a GPU that is named twice."},
    {102, INCIDENT_DRIVER, "this virtual GPU has no licence", "Check the vGPU licence service."},
    {209, INCIDENT_UNAVAILABLE, "this GPU cannot run the code", NULL},
    {214, INCIDENT_WRONG_DATA, "the GPU's memory had an error that ECC could not correct",
     SEE_KERNEL_LOG},
    {217, INCIDENT_UNAVAILABLE, "these GPUs have no peer access", NULL},
    {218, INCIDENT_UNAVAILABLE, "the PTX code does not compile for this GPU", NULL},
    {220, INCIDENT_WRONG_DATA, "an NVLink had an error that could not be corrected",
     SEE_KERNEL_LOG},
    {221, INCIDENT_DRIVER, "the driver's PTX compiler is missing", INSTALL_JIT},
    {222, INCIDENT_UNAVAILABLE, "the driver is too old for this PTX code", "Upgrade the driver."},
    {223, INCIDENT_DRIVER, "compiling PTX is switched off", INSTALL_JIT},
    {304, INCIDENT_DRIVER, "the operating system refused a call",
     "Check that the container or sandbox gives access to /dev/nvidia*."},
    {702, INCIDENT_HANG, "the display's watchdog stopped a kernel", SEE_KERNEL_LOG},
    {801, INCIDENT_UNAVAILABLE, "this GPU or driver does not support it", NULL},
    {802, INCIDENT_DRIVER, "the NVLink fabric is not ready, so the fabric manager is probably down",
     "Start it (systemctl start nvidia-fabricmanager); its version must match the driver's."},
    {803, INCIDENT_DRIVER, "the kernel driver does not match its library", MATCH_VERSIONS},
    {804, INCIDENT_DRIVER, "a forward-compatibility libcuda does not support this GPU",
     MATCH_VERSIONS},
    {805, INCIDENT_DRIVER, "the MPS server does not answer",
     "Restart the MPS daemon, or unset CUDA_MPS_PIPE_DIRECTORY."},
    {999, INCIDENT_DRIVER, "the driver failed without giving a reason",
     "After a suspend, reload the nvidia_uvm module. " SEE_KERNEL_LOG},
};

bool cuda_check(Trouble *trouble, CUresult result, const char *doing)
{
    if (result == 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(failures); i++)
        if (failures[i].code == result)
            return trouble_set(trouble, failures[i].kind, failures[i].advice,
                               "CUDA could not %s: %s.", doing, failures[i].meaning);
    const char *words = NULL;
    if (cuda.error_string(result, &words) != 0 || !words)
        words = "the driver gave an error that it has no words for";
    return trouble_set(trouble, INCIDENT_DRIVER, SEE_KERNEL_LOG,
                       "CUDA could not %s: %s (error %u).", doing, words, result);
}

/* cuInit's answer, once the library has loaded. */
static CUresult init_result = NOT_INITIALIZED;

bool cuda_sees_no_gpu(void)
{
    return init_result == NO_GPU;
}

bool cuda_start(Trouble *trouble)
{
    if (init_result == 0)
        return true;
    Error error = {0};
    if (!library_load("libcuda.so.1", symbols, COUNT_OF(symbols), &cuda, &error))
        return trouble_set(trouble, INCIDENT_UNAVAILABLE,
                           "For an NVIDIA GPU, install its driver; start a container with access "
                           "to the GPUs (docker --gpus all, apptainer --nv).",
                           "The CUDA driver is not installed (%s).", error.message);
    init_result = cuda.init(0);
    return cuda_check(trouble, init_result, "start");
}
