"""Names for the return addresses of compiled programs."""

import json
import os
import socket
import subprocess

import pytest
from harness import BUILD
from stacks import PROGRAMS, Frame, compile_c, line_of, place

INLINED, LAUNCH = PROGRAMS / "native" / "inlined.c", PROGRAMS / "native" / "launch.c"
INLINED_FRAMES = [
    Frame(str(INLINED), function, line_of(INLINED, mark), False)
    for function, mark in [("fetch", "the call"), ("work", "the inlining"), ("main", "the work")]
]


@pytest.fixture
def driver(tmp_path):
    source = PROGRAMS / "native" / "driver.c"
    return compile_c(tmp_path / "libcuda.so.1", "-g", "-shared", "-fPIC", source)


def frames_of(*command, when="exited", **variables):
    words = [BUILD / "tests" / "name_stacks", when, *command]
    output = subprocess.check_output(words, env={**os.environ, **variables}, timeout=120)
    return [Frame(*frame) for frame in json.loads(output)]


@pytest.mark.parametrize("when", ["running", "exited"])
@pytest.mark.parametrize(
    "build", ["cc -O0 -g", "cc -O2 -g", "cc -O2 -gdwarf-4 -no-pie", "clang -O2 -g"]
)
def test_lines_and_inlined_calls(build, when, driver, tmp_path):
    compiler, *flags = build.split()
    program = compile_c(tmp_path / "job", *flags, INLINED, driver, compiler=compiler)
    frames = frames_of(program, when=when)
    # The driver has debug information too, but a library's is not read.
    assert frames[:4] == [Frame(str(driver), "driver_call", 0, True), *INLINED_FRAMES]
    assert frames[4:] and all(frame.library for frame in frames[4:])


def test_a_source_given_by_a_relative_path_gets_a_whole_one(driver, tmp_path, monkeypatch):
    monkeypatch.chdir(PROGRAMS)
    program = compile_c(tmp_path / "job", "-g", "native/inlined.c", driver)
    assert frames_of(program)[1:4] == INLINED_FRAMES


def test_a_program_that_is_deleted_after_its_run(driver, tmp_path):
    program = compile_c(tmp_path / "job", "-g", INLINED, driver)
    remover = compile_c(
        tmp_path / "remover.so",
        *("-shared", "-fPIC"),
        source="#include <unistd.h>\n"
        f'__attribute__((destructor)) static void leave(void) {{ unlink("{program}"); }}',
    )
    assert frames_of("env", f"LD_PRELOAD={remover}", program)[1:4] == INLINED_FRAMES
    assert not program.exists()


@pytest.mark.parametrize("flags, function", [([], "work"), (["-s"], "(unknown)")])
def test_without_debug_information_the_binary_is_named(flags, function, driver, tmp_path):
    program = compile_c(tmp_path / "job", *flags, INLINED, driver)
    assert place(frames_of(program)) == Frame(str(program), function, 0, False)


@pytest.mark.parametrize(
    "folder, own", [("plugins", True), ("site-packages", False), ("conda/lib", False)]
)
def test_a_library_that_is_loaded_later(folder, own, driver, tmp_path):
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "conda" / "conda-meta").mkdir(parents=True)
    plugin = compile_c(tmp_path / folder / "work.so", "-g", "-shared", "-fPIC", INLINED, driver)
    program = compile_c(tmp_path / "job", "-g", INLINED, driver)
    expected = INLINED_FRAMES if own else [Frame(str(plugin), "work", 0, True), INLINED_FRAMES[2]]
    assert frames_of(program, plugin, when="running")[1:][: len(expected)] == expected


@pytest.fixture
def split_program(driver, tmp_path):
    program = compile_c(tmp_path / "job", "-g", "-Wl,--build-id", INLINED, driver)
    debug = tmp_path / "job.debug"
    subprocess.run(["objcopy", "--only-keep-debug", program, debug], check=True)
    subprocess.run(["objcopy", "-g", f"--add-gnu-debuglink={debug}", program], check=True)
    return program, debug


def test_debug_information_beside_the_program_must_be_of_its_build(split_program, driver):
    program, debug = split_program
    assert frames_of(program)[1:4] == INLINED_FRAMES
    compile_c(debug, "-g3", "-Wl,--build-id", INLINED, driver)
    assert place(frames_of(program)) == Frame(str(program), "work", 0, False)


def test_no_debuginfod_server_is_asked(split_program, tmp_path):
    program, debug = split_program
    debug.unlink()
    with socket.create_server(("127.0.0.1", 0)) as server:
        frames = frames_of(
            program,
            DEBUGINFOD_URLS=f"http://127.0.0.1:{server.getsockname()[1]}",
            DEBUGINFOD_CACHE_PATH=str(tmp_path / "cache"),
            DEBUGINFOD_TIMEOUT="1",
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert place(frames).function == "work"


@pytest.mark.parametrize("flags", ["-O0 -g", "-O2 -g", "-O0", "-O2"])
def test_the_place_of_a_launch_is_the_line_that_launches(flags, driver, tmp_path):
    runtime = compile_c(
        tmp_path / "runtime.o",
        "-c",
        source="void driver_call(void); void cudaLaunchKernel(void) { driver_call(); }",
    )
    program = compile_c(tmp_path / "job", *flags.split(), LAUNCH, runtime, driver)
    file, line = (LAUNCH, line_of(LAUNCH, "the launch")) if "-g" in flags else (program, 0)
    assert place(frames_of(program)) == Frame(str(file), "step", line, False)


def test_templates_without_lines_are_told_apart_by_their_names(driver, tmp_path):
    source = tmp_path / "job.cpp"
    source.write_text(
        'extern "C" void driver_start(); extern "C" void driver_call();'
        "namespace thrust { template <class T> T reduce(T x) { driver_call(); return x; } }"
        "namespace job { int total() { return thrust::reduce(0); } }"
        "int main() { driver_start(); return job::total(); }"
    )
    program = compile_c(tmp_path / "job", source, driver, compiler="c++")
    assert place(frames_of(program)).function == "job::total"
