"""Times the way from llvmlite's text to an address, through extant and through `llvmlite.binding` at -O2."""

import ctypes
import statistics
import time
from typing import Callable

import extant
from llvmlite import binding, ir

I64 = ir.IntType(64)
ROUNDS = 11


def hash_module(name: str) -> str:
    """The case of 100 instructions in cases.rs."""
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(I64, [ir.IntType(16).as_pointer(), I64]), name)
    entry, body, done = (function.append_basic_block() for _ in range(3))
    ir.IRBuilder(entry).branch(body)
    b = ir.IRBuilder(body)
    index, carried = b.phi(I64), b.phi(I64)
    value = b.sext(b.load(b.gep(function.args[0], [index])), I64)
    result = b.xor(carried, value)
    for number in range(ROUNDS):
        product = b.mul(b.add(result, value), I64(2 * number + 1001))
        mixed = b.xor(product, b.lshr(product, I64(number + 7)))
        result = b.select(b.icmp_signed("<", mixed, value), b.sext(b.trunc(mixed, ir.IntType(32)), I64), mixed)
    following = b.add(index, I64(1))
    b.cbranch(b.icmp_signed("<", following, function.args[1]), body, done)
    for phi, again in ((index, following), (carried, result)):
        phi.add_incoming(I64(0), entry)
        phi.add_incoming(again, body)
    ir.IRBuilder(done).ret(result)
    return str(module)


def measure(compile_one: Callable[[str, str], int]) -> tuple[float, int]:
    """The median microseconds, and the function's result."""
    times = []
    for name, text in [(f"f{number}", hash_module(f"f{number}")) for number in range(201)]:
        start = time.perf_counter()
        address = compile_one(name, text)
        times.append(time.perf_counter() - start)
    function = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64)(address)
    return statistics.median(times) * 1e6, function((ctypes.c_int16 * 3)(-300, 7, 32000), 3)


def main() -> None:
    jit = extant.Jit()

    def with_extant(name: str, text: str) -> int:
        jit.add(text)
        return jit.address(name)

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    host = {"cpu": binding.get_host_cpu_name(), "features": binding.get_host_cpu_features().flatten()}
    machine = binding.Target.from_default_triple().create_target_machine(opt=2, **host)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)

    def with_llvmlite(name: str, text: str) -> int:
        module = binding.parse_assembly(text)
        module.triple = machine.triple
        module.verify()
        passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(speed_level=2))
        passes.getModulePassManager().run(module, passes)
        engine.add_module(module)
        engine.finalize_object()
        return int(engine.get_function_address(name))

    (own, result), (theirs, expected) = measure(with_extant), measure(with_llvmlite)
    if result != expected:
        raise SystemExit("the two disagree")
    print(f"From Python, 100 instructions take {own:.0f} µs, and {theirs:.0f} µs through `llvmlite.binding`.")


if __name__ == "__main__":
    main()
