import ctypes
import gc
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import extant
import pytest
from llvmlite import ir

RATE = "define i32 @rate() {{ ret i32 {} }}"
ASK = "declare i32 @rate()\ndefine i32 @ask() { %x = call i32 @rate()  ret i32 %x }"


def ask(jit: extant.Jit) -> int:
    return jit.function("ask", ctypes.c_int32)()


def test_llvmlites_text_runs_here_and_compiles_for_another_machine() -> None:
    module, i64 = ir.Module(), ir.IntType(64)
    function = ir.Function(module, ir.FunctionType(i64, [i64]), "f")
    b = ir.IRBuilder(function.append_basic_block())
    slot = b.alloca(i64)
    b.store(b.mul(function.args[0], i64(3)), slot)
    b.ret(b.load(slot))
    jit = extant.Jit()
    jit.add(str(module))
    assert ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(jit.address("f"))(-14) == -42
    elf = extant.compile(str(module), triple="aarch64-linux-gnu")
    assert (elf[:4], elf[18]) == (b"\x7fELF", 183)
    assert b"w0" not in extant.compile(str(module), triple="aarch64", file_type="assembly")
    assert "alloca" not in extant.optimize(str(module))


def test_bitcode_and_cached_objects_are_bytes() -> None:
    assembled = subprocess.run(["llvm-as-22"], input=RATE.format(5).encode(), capture_output=True, check=True)
    jit = extant.Jit()
    jit.add_runtime(assembled.stdout)
    jit.load(extant.compile(ASK, file_type="jit"))
    assert ask(jit) == 5
    assert sorted(symbol.name for symbol in jit.symbols()) == ["ask", "rate"]


def test_an_error_shows_its_line() -> None:
    with pytest.raises(extant.Error, match=r"(?s)wrong.ll:2.*ret i64 1") as caught:
        extant.Jit().add("define i32 @f() {\n  ret i64 1\n}", name="wrong.ll")
    assert pickle.loads(pickle.dumps(caught.value)).line == 2
    with pytest.raises(extant.Error, match="no symbol `f`"):
        extant.Jit().address("f")
    with pytest.warns(RuntimeWarning, match="abacus"):
        extant.Jit(cpu="abacus").add(RATE.format(1))


def test_a_function_keeps_its_code_and_its_callbacks() -> None:
    jit = extant.Jit()
    jit.define("rate", ctypes.CFUNCTYPE(ctypes.c_int32)(lambda: 9))
    with pytest.raises(TypeError, match="CFUNCTYPE"):
        jit.define("other", lambda: 9)
    module = jit.add(ASK, lazy=True)
    function = jit.function("ask", ctypes.c_int32)
    jit.remove(module)
    del jit
    gc.collect()
    assert function() == 9


def test_callers_follow_a_redefinition() -> None:
    jit, number = extant.Jit(), ctypes.c_int32(2)
    jit.define("number", number)
    jit.add(RATE.format(1))
    jit.add(ASK)
    jit.redefine("@number = external global i32\ndefine i32 @rate() { %x = load i32, ptr @number  ret i32 %x }")
    assert ask(jit) == 2


def test_other_threads_run_while_a_module_is_added() -> None:
    """The constructor spins until this thread sets a flag, which it could not do if `add` held the GIL."""
    jit, started, released = extant.Jit(), ctypes.c_int32(), ctypes.c_int32()
    jit.define("started", started)
    jit.define("released", released)
    text = """
        @started = external global i32
        @released = external global i32
        @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @wait, ptr null}]
        declare i32 @usleep(i32)
        define void @wait() {
          store volatile i32 1, ptr @started
          br label %spin
        spin:
          %left = phi i32 [ 30000, %0 ], [ %less, %spin ]
          call i32 @usleep(i32 1000)
          %less = sub i32 %left, 1
          %flag = load volatile i32, ptr @released
          %goes_on = icmp ugt i32 %less, %flag
          br i1 %goes_on, label %spin, label %done
        done:
          store volatile i32 %flag, ptr @started
          ret void
        }"""
    worker = threading.Thread(target=jit.add, args=[text])
    worker.start()
    while worker.is_alive() and not started.value:
        pass
    released.value = -1
    worker.join()
    assert started.value == -1


def test_the_example() -> None:
    example = Path(__file__).parents[3] / "examples/formula.py"
    printed = subprocess.run(
        [sys.executable, example, "degrees(x - x) + y / 8", "1", "2"], capture_output=True, check=True
    )
    assert printed.stdout.endswith(b"= 0.25\n")
