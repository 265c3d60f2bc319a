"""Source code without its comments and layout, so that editing those changes no hash."""

import ast
import re
from collections.abc import Iterator

from jinja2 import Environment

_JINJA = Environment()
# They stand for Jinja's {{ }} and {% %} while the SQL around them is read.
_VALUE, _STATEMENT = "\x01", "\x02"
_TAGS = {"variable_end": _VALUE, "block_end": _STATEMENT}
_QUOTED_OR_BLANK = re.compile(
    r"""
    (?P<quoted> \b[eE]'(?:\\.|[^'\\])*' | '[^']*' | "[^"]*" | (?P<dollars>\$\w*\$).*?(?P=dollars) )
    | (?: \s | --[^\n]* | /\*.*?\*/ )+
    """,
    re.VERBOSE | re.DOTALL,
)


def sql_code(template: str) -> str:
    """The SQL, and then its Jinja tags, one a line. A tag in an SQL comment stays, since dbt runs it."""
    parts = list(_parts(template))
    sql = _QUOTED_OR_BLANK.sub(_without_comments, "".join(text for text, _ in parts))
    sql = re.sub(f" ?{_STATEMENT} ?", _STATEMENT, sql).strip()
    return "\n".join([sql, *(tag for _, tag in parts if tag)])


def python_code(source: str) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body[0] = ast.Pass()
    return ast.unparse(tree)


def _parts(template: str) -> Iterator[tuple[str, str]]:
    """Each piece of SQL, or a tag's stand-in with the tag's code."""
    tag: list[str] = []
    for _, kind, text in _JINJA.lex(template):
        if kind == "data":
            yield text, ""
        elif kind in _TAGS:
            yield _TAGS[kind], " ".join(tag)
            tag = []
        elif kind in ("name", "string", "integer", "float", "operator"):
            tag.append(text)


def _without_comments(found: re.Match[str]) -> str:
    if found["quoted"]:
        return found[0]
    # Moving a tag into a comment, or out of one, changes the SQL.
    return " " + "".join(f"/*{char}*/" for char in found[0] if char in (_VALUE, _STATEMENT))
