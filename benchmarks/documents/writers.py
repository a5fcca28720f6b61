"""Saves blocks of text as Markdown, HTML, Word or PDF, as an author's tools would."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

import docx
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from benchmarks.documents.handbook import Block


def save(blocks: Iterable[Block], path: Path) -> Path:
    WRITERS[path.suffix](blocks, path)
    return path


def _markdown(blocks: Iterable[Block], path: Path) -> None:
    def written(kind: str, content) -> str:
        if kind == "table":
            header, *rows = (f"| {' | '.join(row)} |" for row in content)
            return "\n".join([header, "|---" * len(content[0]) + "|", *rows])
        if kind == "list":
            return "\n".join(f"- {item}" for item in content)
        return content if kind == "paragraph" else f"{'#' * int(kind[1])} {content}"

    path.write_text("\n\n".join(written(*block) for block in blocks) + "\n")


def _html(blocks: Iterable[Block], path: Path) -> None:
    def tags(name: str, texts: Iterable[str]) -> str:
        return "".join(f"<{name}>{escape(text)}</{name}>" for text in texts)

    def written(kind: str, content) -> str:
        if kind == "table":
            rows = (f"<tr>{tags('td' if number else 'th', row)}</tr>" for number, row in enumerate(content))
            return f"<table>{''.join(rows)}</table>"
        return f"<ul>{tags('li', content)}</ul>" if kind == "list" else tags(kind.replace("paragraph", "p"), [content])

    body = "\n".join(written(*block) for block in blocks)
    path.write_text(f'<!doctype html><meta charset="utf-8"><nav><a href="/">Home</a></nav>\n{body}')


def _word(blocks: Iterable[Block], path: Path) -> None:
    document = docx.Document()
    # The library looks through the whole body for each paragraph that is appended, but not for one that is inserted.
    end = document.add_paragraph()
    styles = {"h1": "Title", "h2": "Heading1", "h3": "Heading2", "list": "ListBullet", "paragraph": None}
    for kind, content in blocks:
        if kind == "table":
            table = document.add_table(0, len(content[0]))
            for row in content:
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    cell.text = text
            end._p.addprevious(table._tbl)
        else:
            for text in content if kind == "list" else [content]:
                end.insert_paragraph_before(text)._p.style = styles[kind]
    document.save(str(path))


def _pdf(blocks: Iterable[Block], path: Path) -> None:
    styles, story = getSampleStyleSheet(), []
    for kind, content in blocks:
        if kind == "table":
            story.append(Table(content, repeatRows=1, style=[("GRID", (0, 0), (-1, -1), 0.5, "grey")]))
        elif kind == "list":
            story += [Paragraph(escape(item), styles["Bullet"], bulletText="•") for item in content]
        else:
            story.append(Paragraph(escape(content), styles["BodyText" if kind == "paragraph" else kind]))

    def margins(canvas, document) -> None:
        canvas.setFont("Helvetica", 8)
        canvas.drawString(72, 810, "For staff only")
        canvas.drawString(280, 30, f"Page {document.page}")

    SimpleDocTemplate(str(path)).build(story, onFirstPage=margins, onLaterPages=margins)


WRITERS = {".md": _markdown, ".html": _html, ".docx": _word, ".pdf": _pdf}
