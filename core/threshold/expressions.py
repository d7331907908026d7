"""Boolean expressions as people type them. They are parsed, and never evaluated as Python."""

import functools
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from core.exact.linear import FUNCTIONS, in_natural_order
from core.threshold.truth_tables import MAX_INPUTS, input_names

MAX_CHARACTERS = 50_000
MAX_NESTING = 1000

_GRAMMAR = r"""
?start: implication | start _IFF implication -> xnor
?implication: any | any _IMPLIES implication -> implies
?any: odd | any _OR odd -> or | any _NOR odd -> nor
?odd: all | odd _XOR all -> xor | odd _XNOR all -> xnor
?all: literal | all _AND literal -> and | all _NAND literal -> nand | all literal -> beside
?literal: atom | _NOT literal -> not
?atom: NAME | TRUE | FALSE | "(" start ")" | "[" start "]" | atom _PRIME -> not

_IFF.3: /<->|<=>|==|[↔⇔≡]|(iff|equiv)\b/i
_IMPLIES.4: /->|=>|[→⇒⊃]|implies\b/i
_OR.2: /\|\|?|\\\/|[+∨]|or\b/i
_NOR.2: /[↓⊽]|nor\b/i
_XOR.3: /!=|[\^⊕⊻≠]|xor\b/i
_XNOR.2: /⊙|xnor\b/i
_AND.2: /&&?|\/\\|[*·⋅∧]|\.(?!\d)|and\b/i
_NAND.2: /[↑⊼]|nand\b/i
_NOT.2: /[!~¬∼]|not\b/i
_PRIME: /['’′]/
TRUE.2: /⊤|(1|true)\b/i
FALSE.2: /⊥|(0|false)\b/i
NAME: /[^\W\d]\w*/
%ignore /\s+/
"""
# Values are whole truth tables, a bit for each row. -1 has every bit set.
_BINARY: dict[str, Callable[[int, int], int]] = {
    "and": lambda a, b: a & b,
    "beside": lambda a, b: a & b,
    "nand": lambda a, b: ~(a & b),
    "or": lambda a, b: a | b,
    "nor": lambda a, b: ~(a | b),
    "xor": lambda a, b: a ^ b,
    "xnor": lambda a, b: ~(a ^ b),
    "implies": lambda a, b: ~a | b,
}
_CONSTANTS = {"TRUE": -1, "FALSE": 0}
_SYMBOL = re.compile(r"[^\W\d_](?:_?\d+)?")
_NUMBERED_RUN = re.compile(r"(?:[^\W\d_]_?\d+)+")


@dataclass(frozen=True)
class Expression:
    variables: Sequence[str]
    """In the order of the truth table's inputs: the first is the high bit."""
    steps: Sequence[int | str]
    """In postfix order: a variable's place, or the name of an operator or constant."""

    def truth_table(self) -> str:
        rows = 1 << len(self.variables)
        columns = [_column(rows, rows >> place + 1) for place in range(len(self.variables))]
        stack: list[int] = []
        for step in self.steps:
            if isinstance(step, int):
                stack.append(columns[step])
            elif step in _CONSTANTS:
                stack.append(_CONSTANTS[step])
            elif step == "not":
                stack.append(~stack.pop())
            else:
                stack[-2:] = [_BINARY[step](*stack[-2:])]
        return f"{stack.pop() & (1 << rows) - 1:0{rows}b}"


def parse_expression(text: str, variables: Sequence[str] | None = None) -> Expression:
    """Raises ValueError with the place and the cause.

    Without `variables` the inputs are the names in natural order (x2 before x10), and if all
    are among x1, x2, …, those that are skipped are inputs too.
    """
    if len(text) > MAX_CHARACTERS or len(text := _plain(text)) > MAX_CHARACTERS:
        raise ValueError(f"an expression may have at most {MAX_CHARACTERS:,} characters")
    known = None if variables is None else [_plain(name) for name in variables]
    nodes = _postfix(_syntax_tree(text, known))
    names = [str(node) for node in nodes if _is_name(node)]
    if known is None:
        side_by_side = any(node == "beside" and not _is_name(node) for node in nodes)
        _refuse_unclear_names(names, side_by_side, bool(re.search("[+'’′]", text)))
        if side_by_side and re.search(r"\s[vV]\s", text):
            raise ValueError("v may be a variable or mean or; write | for or, and & for and")
        known = _inputs(set(names))
    if len(known) > MAX_INPUTS:
        raise ValueError(f"it has {len(known)} variables, and may have at most {MAX_INPUTS}")
    if len(set(known)) < len(known):
        raise ValueError("`variables` names one variable twice")
    return Expression(known, [_step(node, known) for node in nodes])


def _plain(text: str) -> str:
    """x₁ and 𝑥1 become x1."""
    return unicodedata.normalize("NFKC", text)


@functools.cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


def _syntax_tree(text: str, known: Sequence[str] | None) -> Tree[Token] | Token:
    parser = _parser().parse_interactive("")
    try:
        for token in _parser().lex(text):
            # Products are split first, so that the prime of AB' negates B alone.
            for part in _factors(token.value, known) if _is_name(token) else [token.value]:
                parser.feed_token(token.update(value=part))
        return cast(Tree[Token] | Token, parser.feed_token(Token("$END", "")))
    except UnexpectedCharacters as error:
        if error.char == "=":
            raise ValueError('give only what follows "y =", or write == for "iff"') from None
        raise ValueError(
            f"{error.char!r} at character {_place(error)} has no meaning here; use "
            "names, brackets, 0, 1 and operators such as and, or, not, xor, &, |, !, ^, ->"
        ) from None
    except UnexpectedToken as error:
        if error.token.type == "$END":
            lacking = "a closing bracket" if error.expected & {"RPAR", "RSQB"} else "a variable"
            raise ValueError(f"the expression ends where {lacking} should follow") from None
        raise ValueError(
            f"{error.token.value[:40]!r} at character {_place(error)} is out of "
            "place; look for a missing variable or an unmatched bracket"
        ) from None


def _place(error: UnexpectedInput) -> int:
    return (error.pos_in_stream or 0) + 1


def _postfix(tree: Tree[Token] | Token) -> list[str]:
    """Tokens and operators' names. It does not recurse, since a long sum is a deep tree."""
    nodes: list[str] = []
    pending = [tree]
    while pending:
        # Each operand that waits here will hold a whole truth table in memory.
        if len(pending) > MAX_NESTING:
            raise ValueError(f"an expression may nest at most {MAX_NESTING} deep")
        node = pending.pop()
        if isinstance(node, Token):
            nodes.append(node)
        else:
            nodes.append(str(node.data))
            pending.extend(node.children)
    return nodes[::-1]


def _is_name(node: str) -> bool:
    return isinstance(node, Token) and node.type == "NAME"


def _factors(word: str, known: Sequence[str] | None) -> list[str]:
    """`x1x2` is a product. So is `AB`, if `variables` lists A and B."""
    if known is None:
        return _SYMBOL.findall(word) if _NUMBERED_RUN.fullmatch(word) else [word]
    if word in known:
        return [word]
    symbols = _SYMBOL.findall(word)
    if "".join(symbols) != word or not set(symbols) <= set(known):
        raise ValueError(f"{word[:40]!r} is not among the variables ({', '.join(known)[:200]})")
    return symbols


def _refuse_unclear_names(words: Sequence[str], side_by_side: bool, algebraic: bool) -> None:
    """`AB + C` may have two variables or three, and `a adn b` is no product of three."""
    for word in words:
        if FUNCTIONS.fullmatch(word):
            raise ValueError(
                f"{word[:40]!r} reads as a function or a constant, which has no truth value; if it "
                "is a variable, list the variables in `variables`"
            )
        if _SYMBOL.fullmatch(word):
            continue
        if algebraic and word.isalpha() and (len(word) <= 3 or word.isupper()):
            raise ValueError(
                f"{word[:40]!r} may be one variable or a product; write {'*'.join(word[:20])}, "
                "or list the variables in `variables`"
            )
        if side_by_side:
            raise ValueError(
                f"two terms have no operator between them, and {word[:40]!r} is not one; "
                "add an operator such as and, or, xor"
            )


def _inputs(names: set[str]) -> list[str]:
    numbered = input_names(MAX_INPUTS)
    if names and names <= set(numbered):
        return numbered[: max(map(numbered.index, names)) + 1]
    return in_natural_order(names)


def _step(node: str, variables: Sequence[str]) -> int | str:
    if _is_name(node):
        return variables.index(str(node))
    return node.type if isinstance(node, Token) else node


def _column(rows: int, run: int) -> int:
    """An input's values as bits, row 0 highest: runs of zeros and of ones in turn."""
    return int(("0" * run + "1" * run) * (rows // run // 2), 2)
