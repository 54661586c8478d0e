"""Markdown as blocks. The parser gives lines but no columns, so each text is found in its line."""

import re
from collections.abc import Iterator
from html import unescape

from markdown_it import MarkdownIt
from markdown_it.token import Token

from dureader.documents.blocks import Block, Piece, Table, cleaned, stripped, text_of
from dureader.documents.plain import paragraphs

_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark").disable("text_join")
_MARKUP = re.compile(r"[`*_\[<&\\]")
_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n(?:\s*[\w-]+ *[:=].*\n)(?:.*\n){0,200}?\1 *(?:\n|\Z)")
_TITLE = re.compile(r"""^title *[:=] *["']?(.+?)["']? *$""", re.MULTILINE)
_NO_PROSE = re.compile(r"<!--.*?-->|<(script|style)\b.*?</\1>|<[^<>]*>", re.DOTALL)
_CONTAINER = re.compile(r":::+ *\w*|\{%[^%]*%\}")  # of VuePress and Hexo
_SLIDE = re.compile(r"<!-- Slide number: (\d+) -->")  # as markitdown writes it
_LINES_AT_ONCE = 2000  # the parser holds many objects for each


def parse_markdown(text: str) -> Iterator[Block]:
    first = 0
    if front := _FRONT_MATTER.match(text):
        first = front[0].count("\n") + (not front[0].endswith("\n"))
        if title := _TITLE.search(front[0]):
            line = text.count("\n", 0, title.start())
            yield Block("heading", cleaned(title[1], line, title.start(1) - title.start()))
    yield from _Parser(text.split("\n")).blocks(first)


class _Parser:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.line = self.column = 0  # how far the source has been matched
        self.links: dict[str, object] = {}
        self.page: int | None = None

    def blocks(self, first: int) -> Iterator[Block]:
        size = _LINES_AT_ONCE
        while first < len(self.lines):
            tokens = _BLOCKS.parse("\n".join(self.lines[first : first + size]), self.links)
            following = first + size
            if following < len(self.lines) and tokens:  # the last block may go on
                last = max(n for n, token in enumerate(tokens) if token.level == 0 and token.map)
                following, tokens = first + _first_line(tokens[last]), tokens[:last]
            for block in self._of_tokens(tokens, first):
                block.page = self.page
                yield block
            size = size * 4 if following == first else _LINES_AT_ONCE
            first = following

    def _of_tokens(self, tokens: list[Token], first: int) -> Iterator[Block]:
        table = Table()
        cells: list[list[Piece]] = []
        depth, number = 0, ""
        for n, token in enumerate(tokens):
            if token.map and first + _first_line(token) != self.line:
                self.line, self.column = first + _first_line(token), 0
            if token.type == "list_item_open":
                depth, number = depth + 1, token.info and f"{token.info}{token.markup} "
            elif token.type == "list_item_close":
                depth -= 1
            elif token.type in ("fence", "code_block"):
                self.line += token.type == "fence"
                yield Block("code", _joined(self._verbatim(token.content)))
            elif token.type == "html_block":
                self.page = int(slide[1]) if (slide := _SLIDE.match(token.content)) else self.page
                yield from paragraphs(self._html(token.content))
            elif token.type == "table_open":
                table = Table()
            elif token.type == "tr_close":
                yield from table.add(cells)
                cells = []
            elif token.type == "inline":
                lines, parent = self._inline(token.content), tokens[n - 1]
                if parent.tag in ("th", "td"):
                    cells.append(_joined(lines))
                elif parent.type == "heading_open":
                    yield Block("heading", _joined(lines), int(parent.tag[1]))
                elif depth:
                    yield Block("item", [Piece(number), *_unwrapped(lines)])
                    number = ""
                else:
                    yield from paragraphs(lines, always_wrapped=True)

    def _inline(self, source: str) -> list[list[Piece]]:
        """The prose of each line."""
        if not _MARKUP.search(source):
            return self._verbatim(source, prose=True)
        lines: list[list[Piece]] = [[]]
        for token in _INLINE.parseInline(source, self.links)[0].children or []:
            if token.type in ("text", "text_special", "code_inline"):
                lines[-1] += self._found(token.content)
            elif token.type in ("softbreak", "hardbreak"):
                self.line, self.column = self.line + 1, 0
                lines.append([])
            elif token.type == "html_inline":
                self._found(token.content)
                lines[-1] += [Piece(" ")] if token.content.startswith("<br") else []
            elif token.type in ("link_close", "image") and token.markup != "autolink":
                target = re.search(r"\](\([^)]*\)|\[[^]]*\])?", self._source()[self.column :])
                self.column += target.end() if target else 0
        return [[] if _CONTAINER.fullmatch(text_of(own)) else stripped(own) for own in lines]

    def _verbatim(self, source: str, prose: bool = False) -> list[list[Piece]]:
        lines = []
        for number, text in enumerate(source.rstrip("\n").split("\n")):
            if number:
                self.line, self.column = self.line + 1, 0
            is_markup = prose and _CONTAINER.fullmatch(text.strip())
            lines.append([] if is_markup else self._found(text.strip()))
        return lines

    def _html(self, source: str) -> Iterator[list[Piece]]:
        masked = _NO_PROSE.sub(lambda found: re.sub(".+", "\0", found[0]), source)
        for line in masked.split("\n"):
            parts = [self._found(unescape(part.strip())) for part in line.split("\0")]
            yield _joined(parts)
            self.line, self.column = self.line + 1, 0

    def _found(self, text: str) -> list[Piece]:
        if not text:
            return []
        column = self._source().find(text, self.column)
        if column < 0:  # an entity, or code that spans lines
            return cleaned(text, self.line, self.column)
        self.column = column + len(text)
        return cleaned(text, self.line, column)

    def _source(self) -> str:
        return self.lines[self.line] if self.line < len(self.lines) else ""


def _first_line(token: Token) -> int:
    return token.map[0] if token.map else 0


def _joined(lines: list[list[Piece]]) -> list[Piece]:
    return [piece for line in lines if line for piece in (Piece(" "), *line)][1:]


def _unwrapped(lines: list[list[Piece]]) -> list[Piece]:
    if len(lines) == 1:
        return lines[0]
    return _joined([block.pieces for block in paragraphs(lines, always_wrapped=True)])
