"""Markdown with mathematics, as trees from which a page builds its nodes.

A tree is text, or `[tag, attributes, *children]`. Only the tags and attributes that are named here
come out, so a prompt can hold no script, style or address to load.
"""

import re
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin

from linsep.codec import Json

_MATH_TAGS = re.compile(
    "m(ath|enclose|frac|i|multiscripts|n|o|over|padded|phantom|prescripts|root|row|space|sqrt|style"
    "|sub|subsup|sup|table|td|text|tr|under|underover)"
)
_MATH_ATTRIBUTES = re.compile(
    "accent|accentunder|columnalign|depth|display|displaystyle|fence|form|height|largeop|lspace"
    "|linethickness|mathvariant|maxsize|minsize|movablelimits|rspace|scriptlevel|stretchy|width"
)
_CHARACTER = re.compile(r"&#x([0-9A-Fa-f]{1,5});")
_PRODUCT = re.compile(r"(?<=[^\W_]|[)\]])\*\*?(?=[^\W_]|[(\[√])")
_MOST_MATH_NODES = 5000


def _product_sign(state: StateInline, silent: bool) -> bool:
    """`2*x1 + 3*x2` has two products, and no emphasis."""
    if not (sign := _PRODUCT.match(state.src, state.pos, state.posMax)):
        return False
    state.pending += "" if silent else sign[0]
    state.pos = sign.end()
    return True


_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MARKDOWN.inline.ruler.before("emphasis", "product", _product_sign)
# With these settings, "$5 and $6" is text.
dollarmath_plugin(
    _MARKDOWN, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True
)


def typeset(markdown: str, *, is_line: bool = False) -> list[Json]:
    """A line, such as an option, has no blocks: there `> 0` and `-` are text."""
    tokens = _MARKDOWN.parseInline(markdown) if is_line else _MARKDOWN.parse(markdown)
    return _children(SyntaxTreeNode(tokens))


def _children(node: SyntaxTreeNode) -> list[Json]:
    return [tree for child in node.children for tree in _trees(child)]


def _trees(node: SyntaxTreeNode) -> list[Json]:
    match node.type:
        case "text":
            return [node.content]
        case "softbreak":
            return ["\n"]
        case "math_inline":
            return [_mathematics(node.content, "inline")]
        case "math_block" | "math_inline_double":
            return [_mathematics(node.content, "block")]
        case "code_inline":
            return [["code", {}, node.content]]
        case "fence" | "code_block":
            return [["pre", {}, node.content]]
        case "heading":  # the page's own headings give its outline
            return [["p", {"class": "title"}, *_children(node)]]
        case "image" if str(node.attrs["src"]).startswith("data:"):
            return [["img", {"src": node.attrs["src"], "alt": node.content}]]
        case "link" | "image":
            address = node.attrs.get("href") or node.attrs.get("src", "")
            outside = {"href": address, "target": "_blank", "rel": "noopener noreferrer"}
            return [["a", outside, *(_children(node) or [address])]]
        case "ordered_list":
            return [["ol", {"start": node.attrs.get("start", 1)}, *_children(node)]]
    if node.type == "inline" or node.hidden:
        return _children(node)
    return [[node.tag, {}, *_children(node)]]


def _mathematics(latex: str, display: str) -> Json:
    """What cannot be converted is shown as it was written."""
    try:
        math = convert_to_element(latex.replace("{aligned}", "{split}"), display=display)
        if sum(1 for _ in math.iter()) <= _MOST_MATH_NODES:
            return _math_tree(math)
    except Exception:  # the library's errors have no common class
        pass
    return ["code", {}, latex]


def _math_tree(element: Element) -> Json:
    kept = {name: value for name, value in element.items() if _MATH_ATTRIBUTES.fullmatch(name)}
    text = _CHARACTER.sub(lambda found: chr(int(found[1], 16)), element.text or "")
    tag = element.tag if _MATH_TAGS.fullmatch(element.tag) else "mrow"
    return [tag, kept, *[text] * bool(text), *map(_math_tree, element)]
