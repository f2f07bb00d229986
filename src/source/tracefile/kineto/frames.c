#include "source/tracefile/kineto/frames.h"

#include "base/text.h"
#include "source/timeline/places.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define MODULE_PREFIX "nn.Module: "

/* Each name stands between spaces. Those that projects often give their own files and folders,
 * such as "code", "test" and "profile", are left out. */
static const char standard_modules[] =
    " abc argparse ast base64 bisect bz2 calendar codecs configparser contextlib contextvars copy"
    " copyreg csv dataclasses datetime decimal difflib dis enum fnmatch fractions functools"
    " genericpath getpass gettext glob gzip hashlib heapq hmac inspect io ipaddress linecache"
    " locale lzma mimetypes ntpath numbers opcode operator os pathlib pickle pkgutil platform"
    " posixpath pprint queue random re reprlib runpy sched secrets selectors shlex shutil signal"
    " site socket socketserver sre_compile sre_parse ssl stat statistics string struct subprocess"
    " sysconfig tarfile tempfile textwrap threading timeit tokenize traceback types typing uuid"
    " warnings weakref zipfile zipimport _collections_abc _compression _py_abc _py_warnings"
    " _pydecimal _strptime _threading_local _weakrefset six typing_extensions ";
static const char package_folders[] =
    " asyncio collections compression concurrent ctypes email encodings html http importlib json"
    " logging multiprocessing pathlib re sqlite3 string sysconfig unittest urllib xml zipfile"
    " torch torchvision torchaudio torchtext torchdata torchrec torchmetrics torchao functorch"
    " torch_geometric triton numpy scipy pandas sklearn skimage PIL cv2 h5py pyarrow matplotlib"
    " sympy mpmath networkx numba cupy jax einops transformers tokenizers accelerate diffusers peft"
    " trl timm safetensors huggingface_hub deepspeed apex fairscale flash_attn xformers"
    " bitsandbytes transformer_engine fbgemm_gpu lightning lightning_fabric lightning_utilities"
    " pytorch_lightning ignite fastai keras tensorflow tensorboard tensorboardX wandb mlflow ray"
    " hydra omegaconf tqdm rich yaml fsspec requests urllib3 botocore boto3 psutil packaging"
    " pydantic click jinja2 google grpc absl albumentations kornia librosa webdataset mmcv mmengine"
    " monai dgl vllm sglang nvidia IPython ipykernel tornado zmq traitlets _pytest pluggy ";

static bool is_listed(const char *list, const char *name, size_t length)
{
    AUTO_FREE char *word = text_format(" %.*s ", (int)length, name);
    return !memchr(name, ' ', length) && strstr(list, word);
}

/* Hugging Face's package shares its name with a folder of many projects. */
static bool is_of_datasets(const char *path)
{
    static const char *const starts[] = {"datasets/arrow_",    "datasets/formatting/",
                                         "datasets/features/", "datasets/iterable_dataset.py",
                                         "datasets/table.py",  "datasets/utils/py_utils.py"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(path, starts[i]))
            return true;
    return false;
}

bool python_file_is_library(const char *path)
{
    /* Code that a library made up and ran, such as a Triton kernel's launcher. */
    if (text_equal(path, "<string>"))
        return true;
    if (*path == '/' || *path == '<')
        return path_is_library(path);
    AUTO_FREE char *rooted = text_format("/./%s", path);
    size_t first = strcspn(path, "/");
    if (path[first])
        return is_listed(package_folders, path, first) || is_of_datasets(path) ||
               path_is_library(rooted);
    return is_listed(standard_modules, path, strcspn(path, "."));
}

static size_t copy_builtin(const char *name, char *steady)
{
    static const char *const leads[] = {"<built-in method ", "<built-in function "};
    for (size_t i = 0; i < COUNT_OF(leads); i++)
        if (text_starts_with(name, leads[i])) {
            name += strlen(leads[i]);
            size_t length = strcspn(name, " >");
            /* pybind11's properties have no name. */
            return (size_t)((length ? (char *)mempcpy(steady, name, length)
                                    : stpcpy(steady, "(built-in)")) -
                            steady);
        }
    return 0;
}

static size_t copy_without_counters(const char *name, char *steady)
{
    char *out = steady;
    while (*name) {
        size_t skipped = 0;
        if (*name == '#' && strspn(name + 1, DIGITS) > 0)
            skipped = 1 + strspn(name + 1, DIGITS);
        else if (*name == ' ' && text_starts_with(name, " at 0x"))
            skipped = strlen(" at 0x") + strspn(name + strlen(" at 0x"), DIGITS "abcdefABCDEF");
        if (skipped)
            name += skipped;
        else
            *out++ = *name++;
    }
    return (size_t)(out - steady);
}

size_t span_steady_name(const char *name, bool of_python, char *steady)
{
    size_t length = of_python && *name == '<' ? copy_builtin(name, steady) : 0;
    if (length == 0 && of_python && strstr(name, "): "))
        length = (size_t)(stpcpy(steady, name) - steady);
    else if (length == 0)
        length = copy_without_counters(name, steady);
    steady[length] = '\0';
    /* Each instance of a module is numbered: "nn.Module: Linear_12". */
    char *number = text_starts_with(steady, MODULE_PREFIX) ? strrchr(steady, '_') : NULL;
    if (number && number[1] && !number[1 + strspn(number + 1, DIGITS)]) {
        *number = '\0';
        length = (size_t)(number - steady);
    }
    return length;
}

Frame span_frame(Names *names, const char *steady, bool of_python)
{
    for (const char *open = steady; of_python && (open = strchr(open, '(')); open++) {
        char *end;
        long line = strtol(open + 1, &end, 10);
        if (end == open + 1 || !text_starts_with(end, "): "))
            continue;
        const char *file = names_text(names, steady, (size_t)(open - steady));
        const char *function = end + strlen("): ");
        return (Frame){.file = file,
                       .function = names_text(names, function, strlen(function)),
                       .line = line > 0 && line <= INT32_MAX ? (int32_t)line : 0,
                       .kind = FRAME_PYTHON,
                       .library = python_file_is_library(file)};
    }
    return (Frame){.file = names_text(names, "", 0),
                   .function = names_text(names, steady, strlen(steady)),
                   .kind = FRAME_OPERATOR,
                   .library = true};
}
