"""The language of the findings' maps: Python expressions over yes, no and unknown.

A map's row gives a name, its modules (a, c and n for adult, child and neonate) and a rule. The name
is a finding, a measure such as cough_days that the vocabulary cuts into findings, or a step for
other rules. A rule is parsed and walked, never executed. It may hold:

    Id10153                       a yes/no column or another rule; within its own rule, the column
    Id10154 >= 21, a2_76 * 24     a number compared or scaled
    Id10150 == "severe"           whether that code was chosen; `in ("face", "trunk")` for several
    and, or, not, True, False     unknown unless the known parts settle it
    any(a, b)                     yes if one is yes, else no if one is no
    first(a, b)                   the first that is known
    when(a, b)                    b where a is yes, else unknown
    yes_if(a), no_if(a)           yes, or no, where a is yes, else unknown
    known(a)                      whether a is known
    positive(x)                   the number if it is above 0, else unknown
    female, age_days, age_years   the deceased's sex and age

Truths are int8 with no < unknown < yes, so that Kleene's `and` is a minimum, `or` a maximum and
`not` a change of sign.
"""

import ast
import operator
from collections.abc import Callable
from functools import cache, reduce
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from narrative.runtime.arrays import Flags, Floats

Truths = NDArray[np.int8]
YES, UNKNOWN, NO = np.int8(1), np.int8(0), np.int8(-1)

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


class Scope(Protocol):
    """What the names in a rule stand for, with one value for each of `size` deaths."""

    size: int

    def truth(self, name: str) -> Truths: ...

    def amount(self, name: str) -> Floats: ...

    def chosen(self, name: str, codes: frozenset[str]) -> Truths: ...


class Rule(NamedTuple):
    tree: ast.expr
    names: tuple[str, ...]  # what the rule reads, as written, but a value before its condition


@cache
def parse(text: str) -> Rule:
    tree = ast.parse(text, mode="eval").body
    return Rule(tree, tuple(dict.fromkeys(_names(tree))))


def _names(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name):
            return [name]
        case ast.Call(ast.Name("when"), [condition, value]):
            return _names(value) + _names(condition)
        case ast.Call(_, arguments):
            return [name for argument in arguments for name in _names(argument)]
    return [name for child in ast.iter_child_nodes(node) for name in _names(child)]


def truths_of(yes: Flags, no: Flags) -> Truths:
    """Unknown where neither holds."""
    return yes.view(np.int8) - no.view(np.int8)


def as_numbers(truths: Truths) -> Floats:
    """1 for yes, 0 for no and NaN for unknown, as 1/1, 0/1 and 0/0: a look-up is far slower."""
    with np.errstate(invalid="ignore"):
        return np.divide(truths == YES, truths != UNKNOWN, dtype=np.float32)


def first_known(preferred: Truths, fallback: Truths) -> Truths:
    return preferred + fallback * (preferred == UNKNOWN)  # UNKNOWN is 0; np.where is slower


def no_if(condition: Truths) -> Truths:
    return np.minimum(-condition, UNKNOWN)


def truth(node: ast.expr, scope: Scope) -> Truths:
    """The value of an expression that is a yes or no."""
    match node:
        case ast.Name(name):
            return scope.truth(name)
        case ast.Constant(bool(value)):
            return np.full(scope.size, YES if value else NO)
        case ast.UnaryOp(ast.Not(), operand):
            return -truth(operand, scope)
        case ast.BoolOp(ast.And(), operands):
            return reduce(np.minimum, (truth(operand, scope) for operand in operands))
        case ast.BoolOp(ast.Or(), operands):
            return reduce(np.maximum, (truth(operand, scope) for operand in operands))
        case ast.Compare(ast.Name(name), [ast.Eq()], [ast.Constant(str(code))]):
            return scope.chosen(name, frozenset([code]))
        case ast.Compare(ast.Name(name), [ast.In()], [ast.Tuple() as codes]):
            return scope.chosen(name, frozenset(ast.literal_eval(codes)))
        case ast.Compare(left, [comparison], [ast.Constant(limit)]):
            amounts = amount(left, scope)
            holds = _OPERATORS[type(comparison)](amounts, limit)
            return truths_of(holds, ~holds & ~np.isnan(amounts))
        case ast.Call(ast.Name(function), arguments):
            return _call(function, [truth(argument, scope) for argument in arguments])
    raise ValueError(f"'{ast.unparse(node)}' is not a yes or no.")


def _call(function: str, arguments: list[Truths]) -> Truths:
    match function, arguments:
        case "first", _:
            return reduce(first_known, arguments)
        case "any", _:
            return first_known(reduce(np.maximum, arguments), reduce(np.minimum, arguments))
        case "when", [condition, value]:
            return value * (condition == YES)
        case "yes_if", [condition]:
            return np.maximum(condition, UNKNOWN)
        case "no_if", [condition]:
            return no_if(condition)
        case "known", [value]:
            return truths_of(value != UNKNOWN, value == UNKNOWN)
    raise ValueError(f"There is no function '{function}' of {len(arguments)} yes or no values.")


def amount(node: ast.expr, scope: Scope) -> Floats:
    """The value of an expression that is a number, with NaN for unknown."""
    match node:
        case ast.Name(name):
            return scope.amount(name)
        case ast.BinOp(left, operation, ast.Constant(factor)):
            # Rounded, because PHMRC writes twelve hours or ten minutes as a fraction of a day.
            return np.round(_OPERATORS[type(operation)](amount(left, scope), factor), 2)
        case ast.Call(ast.Name("first"), [preferred, fallback]):
            amounts = amount(preferred, scope)
            return np.where(np.isnan(amounts), amount(fallback, scope), amounts)
        case ast.Call(ast.Name("when"), [condition, value]):
            return np.where(truth(condition, scope) == YES, amount(value, scope), np.nan)
        case ast.Call(ast.Name("positive"), [value]):
            amounts = amount(value, scope)
            return np.where(amounts > 0, amounts, np.nan)
    raise ValueError(f"'{ast.unparse(node)}' is not a number.")
