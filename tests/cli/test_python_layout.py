"""Holds src/source/stacks/python_layout.def to each interpreter's own headers."""

import re
import subprocess

import pytest
from harness import ROOT
from stacks import VERSIONS, compile_c, conda_folder

HEADERS = """
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#define AT offsetof
#define WORD(member) (offsetof(_Py_DebugOffsets, member) / 8)
"""
FRAME = "_PyInterpreterFrame"

# Each member's place, from the minor version that is its key on. None is a member that is unused.
MEMBERS = {
    "runtime_interpreters": {
        9: "AT(_PyRuntimeState, interpreters.head)",
        13: "WORD(runtime_state.interpreters_head)",
    },
    "runtime_gil": {9: "AT(_PyRuntimeState, ceval.gil)", 12: None},
    "interpreter_next": {9: "AT(PyInterpreterState, next)", 13: "WORD(interpreter_state.next)"},
    "interpreter_threads": {
        9: "AT(PyInterpreterState, tstate_head)",
        11: "AT(PyInterpreterState, threads.head)",
        13: "WORD(interpreter_state.threads_head)",
    },
    "interpreter_gc": {9: "AT(PyInterpreterState, gc)", 13: "WORD(interpreter_state.gc)"},
    "interpreter_gil": {
        12: "AT(PyInterpreterState, ceval.gil)",
        13: "WORD(interpreter_state.ceval_gil)",
    },
    "gc_collecting": {9: "AT(struct _gc_runtime_state, collecting)", 13: "WORD(gc.collecting)"},
    "gil_start": {13: "WORD(interpreter_state.gil_runtime_state)"},
    "gil_holder": {
        9: "AT(struct _gil_runtime_state, last_holder)",
        13: "WORD(interpreter_state.gil_runtime_state_holder)",
    },
    "thread_next": {9: "AT(PyThreadState, next)", 13: "WORD(thread_state.next)"},
    "thread_interpreter": {9: "AT(PyThreadState, interp)", 13: "WORD(thread_state.interp)"},
    "thread_frame": {
        9: "AT(PyThreadState, frame)",
        11: "AT(PyThreadState, cframe)",
        13: "WORD(thread_state.current_frame)",
    },
    "thread_handle": {9: "AT(PyThreadState, thread_id)", 13: "WORD(thread_state.thread_id)"},
    "thread_tid": {
        12: "AT(PyThreadState, native_thread_id)",
        13: "WORD(thread_state.native_thread_id)",
    },
    "cframe_frame": {11: "AT(_PyCFrame, current_frame)", 13: None},
    "frame_back": {
        9: "AT(PyFrameObject, f_back)",
        11: f"AT({FRAME}, previous)",
        13: "WORD(interpreter_frame.previous)",
    },
    "frame_code": {
        9: "AT(PyFrameObject, f_code)",
        11: f"AT({FRAME}, f_code)",
        13: "WORD(interpreter_frame.executable)",
    },
    "frame_instruction": {
        9: "AT(PyFrameObject, f_lasti)",
        11: f"AT({FRAME}, prev_instr)",
        13: "WORD(interpreter_frame.instr_ptr)",
    },
    "frame_owner": {11: f"AT({FRAME}, owner)", 13: "WORD(interpreter_frame.owner)"},
    "frame_copy": {14: "WORD(interpreter_frame.tlbc_index)"},
    "object_type": {9: "AT(PyObject, ob_type)", 13: "WORD(pyobject.ob_type)"},
    "object_size": {9: "AT(PyVarObject, ob_size)", 13: "WORD(bytes_object.ob_size)"},
    "type_name": {9: "AT(PyTypeObject, tp_name)", 13: "WORD(type_object.tp_name)"},
    "code_file": {9: "AT(PyCodeObject, co_filename)", 13: "WORD(code_object.filename)"},
    "code_name": {9: "AT(PyCodeObject, co_name)", 13: "WORD(code_object.name)"},
    "code_lines": {
        9: "AT(PyCodeObject, co_lnotab)",
        10: "AT(PyCodeObject, co_linetable)",
        13: "WORD(code_object.linetable)",
    },
    "code_first_line": {9: "AT(PyCodeObject, co_firstlineno)", 13: "WORD(code_object.firstlineno)"},
    "code_flags": {9: "AT(PyCodeObject, co_flags)", 11: None},
    "code_instructions": {
        11: "AT(PyCodeObject, co_code_adaptive)",
        13: "WORD(code_object.co_code_adaptive)",
    },
    "code_copies": {14: "WORD(code_object.co_tlbc)"},
    "bytes_data": {9: "AT(PyBytesObject, ob_sval)", 13: "WORD(bytes_object.ob_sval)"},
    "text_length": {9: "AT(PyASCIIObject, length)", 13: "WORD(unicode_object.length)"},
    "text_state": {9: "AT(PyASCIIObject, state)", 13: "WORD(unicode_object.state)"},
    "text_ascii_data": {9: "sizeof(PyASCIIObject)", 13: "WORD(unicode_object.asciiobject_size)"},
}


def table_column(minor):
    text = (ROOT / "src/source/stacks/python_layout.def").read_text()
    rows = re.findall(r"^MEMBER\((\w+), +\w+,(.*)\)$", text, re.MULTILINE)
    return {name: int(numbers.split(",")[minor - 9]) for name, numbers in rows}


@pytest.mark.parametrize("version", VERSIONS)
def test_the_table_agrees_with_the_headers(version, tmp_path):
    minor = int(version.removeprefix("3.").removesuffix("t"))
    lines = []
    for name, places in MEMBERS.items():
        expression = [None, *(text for since, text in places.items() if since <= minor)][-1]
        lines.append(f'printf("{name} %zu\\n", (size_t)({expression or 0}));')
    source = HEADERS + "int main(void) {\n" + "\n".join(lines) + "}"
    headers = conda_folder(version) / "include" / f"python{version}"
    folders = [f"-I{headers}", f"-I{headers}/internal/mimalloc"]
    printed = subprocess.check_output(compile_c(tmp_path / "layout", *folders, source=source))
    found = {name: int(number) for name, number in map(str.split, printed.decode().splitlines())}
    assert table_column(minor) == found
