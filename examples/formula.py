"""Compiles a formula through llvmlite's `ir` layer, with a function that Python supplies.

python examples/formula.py "sqrt(x * x + y * y)" 3 4
"""

import ast
import ctypes
import math
import sys
from typing import Any

import extant
from llvmlite import ir

DOUBLE = ir.DoubleType()
OPERATORS = {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul", ast.Div: "fdiv"}


def translate(formula: str) -> str:
    """A module that defines `double formula(double x, double y)`."""
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(DOUBLE, [DOUBLE, DOUBLE]), "formula")
    builder = ir.IRBuilder(function.append_basic_block())

    def value(node: ast.expr) -> Any:
        if isinstance(node, ast.Constant) and isinstance(node.value, (int, float)):
            return DOUBLE(float(node.value))
        if isinstance(node, ast.Name) and node.id in ("x", "y"):
            return function.args["xy".index(node.id)]
        if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
            return getattr(builder, OPERATORS[type(node.op)])(value(node.left), value(node.right))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and len(node.args) == 1:
            name = node.func.id
            callee = module.globals.get(name) or ir.Function(module, ir.FunctionType(DOUBLE, [DOUBLE]), name)
            return builder.call(callee, [value(node.args[0])])
        raise ValueError(f"cannot compile `{ast.unparse(node)}`")

    builder.ret(value(ast.parse(formula, mode="eval").body))
    return str(module)


def main() -> None:
    formula, x, y = sys.argv[1:] or ["sqrt(x * x + y * y) + degrees(0)", "3", "4"]
    jit = extant.Jit()
    # `sqrt` comes from the C library, and `degrees` from Python.
    jit.define("degrees", ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(math.degrees))
    jit.add(translate(formula))
    compiled = jit.function("formula", ctypes.c_double, ctypes.c_double, ctypes.c_double)
    print(f"{formula} = {compiled(float(x), float(y))}")


if __name__ == "__main__":
    main()
