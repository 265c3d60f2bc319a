"""An answer of sentences, tables and code, for a terminal or as Markdown. Its text is never markup."""

import re
import textwrap
from collections.abc import Collection, Sequence

from rich.cells import cell_len

from lakehouse.terminal import out, printable

# Punctuation that starts markup inside a line, a mention, or a link that would be made by itself.
# An underscore inside a word starts none.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)
_LIST_MARKER = re.compile(r"^(\d*)((?<!\d)[-+](?!\d)|(?<=\d)[.)](?= ))")


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def markdown_text(text: str) -> str:
    return _LIST_MARKER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(text)))


class Document:
    """Prints as it is told, for a terminal."""

    # How wide a line may be. A file or a pipe has no limit.
    width: int | None

    def __init__(self) -> None:
        self.width = out.width if out.is_terminal else None

    def heading(self, text: str) -> None:
        print(f"{one_line(text)}\n")

    def paragraph(self, text: str) -> None:
        print(self._wrapped(text), end="\n\n")

    def items(self, items: Sequence[str]) -> None:
        print("\n".join(self._wrapped(item, "- ", "  ") for item in items), end="\n\n")

    def code(self, text: str) -> None:
        print(textwrap.indent(printable(text.replace("\r\n", "\n").strip("\n")), "    "), end="\n\n")

    def table(
        self, header: Sequence[str], rows: Sequence[Sequence[str]], numbers: Collection[str] = ()
    ) -> None:
        """No cell is cut. Where a row is too wide, its last cell goes on a line of its own."""
        lines = [[one_line(cell) for cell in row] for row in (header, *rows)]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        is_split = self.width is not None and sum(widths) + 2 * (len(widths) - 1) > self.width
        for place, line in enumerate(lines):
            gaps = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
            cells = [
                gap + cell if name in numbers else cell + gap
                for name, cell, gap in zip(header, line, gaps, strict=True)
            ]
            print("  ".join(cells[:-1] if is_split else cells).rstrip())
            if is_split and place:
                print(self._wrapped(line[-1], "    ", "    "))
        print()

    def _wrapped(self, text: str, first: str = "", later: str = "") -> str:
        if self.width is None:
            return first + one_line(text)
        wrapper = textwrap.TextWrapper(
            self.width, first, later, break_long_words=False, break_on_hyphens=False
        )
        return wrapper.fill(one_line(text))


class MarkdownDocument(Document):
    def __init__(self) -> None:
        self.width = None

    def heading(self, text: str) -> None:
        print(f"## {markdown_text(text)}\n")

    def paragraph(self, text: str) -> None:
        print(f"{markdown_text(text)}\n")

    def items(self, items: Sequence[str]) -> None:
        print("".join(f"- {markdown_text(item)}\n" for item in items))

    def code(self, text: str) -> None:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        body = printable(text.replace("\r\n", "\n"))
        print(f"{fence}\n{body}\n{fence}\n")

    def table(
        self, header: Sequence[str], rows: Sequence[Sequence[str]], numbers: Collection[str] = ()
    ) -> None:
        head, *body = ([markdown_text(cell) for cell in row] for row in (header, *rows))
        rule = ["--:" if name in numbers else "---" for name in header]
        print("".join(f"| {' | '.join(cells)} |\n" for cells in (head, rule, *body)))
