import io
import socket
import zipfile

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from PIL import Image
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from veche_pipeline.documents.excerpts import excerpts_of
from veche_pipeline.documents.formats import conversion
from veche_pipeline.documents.formats.conversion import Converter, format_of
from veche_pipeline.documents.formats.converted import UnreadableFile


@pytest.fixture(scope="module")
def converter():
    yield (converter := Converter())
    converter.close()


@pytest.fixture
def read(converter):
    return lambda data, format_: [each.text for each in excerpts_of(converter.convert(data, format_).text)]


def pdf(*pages, **options):
    """Each page is a list of (x, y, words), or None for a picture."""
    canvas = Canvas(file := io.BytesIO(), **options)
    for page in pages:
        if page is None:
            canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 500, 800)
        for line in page or ():
            canvas.drawString(*line)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def word(body):
    """With this XML as its body."""
    docx.Document().save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<w:body>", b"<w:body>" + body.encode()))
    return file.getvalue()


def test_a_page_is_read_for_what_a_visitor_sees(read):
    page = """<meta charset="windows-1252"><title>Pool</title><style>p{}</style><nav>Home</nav>
    <h2>Fees<a href="#fees">¶</a></h2><p>A <a href="/day">day</a> costs <s>9</s> <b>7 €</b>
    for 10<sup>2</sup> lanes.<p hidden>Draft.
    <script>fee = 1</script><p><b>Rules</b><p>Never bring:<ul><li>Glass<li>Dogs</ul>"""
    assert read(page.encode("windows-1252"), "html") == [
        "# Pool › Fees\nA day costs 7 € for 10^2 lanes.",
        "# Pool › Fees › Rules\nNever bring:\n\n- Glass\n- Dogs",
    ]


def test_a_merged_cell_holds_for_each_row_and_column_that_it_covers(read):
    table = "<table><tr><th>Season<th>Adult<th>Child<tr><td rowspan=2>Summer<td>7<td>3<tr><td colspan=2>a|b</table>"
    (text,) = read(table.encode(), "html")
    assert text.split("\n")[2:] == ["| Summer | 7 | 3 |", r"| Summer | a\|b | a\|b |"]


def test_a_table_that_only_lays_out_a_page_is_no_table(read):
    page = b"<table><tr><td><h1>Pool</h1><p>It is warm.<td>It is deep.<tr><td>It is blue.<td></table>"
    assert read(page, "html") == ["# Pool\nIt is warm.", "# Pool\nIt is deep.", "# Pool\nIt is blue."]


def test_a_word_file_is_read_with_its_changes_accepted(read):
    run = "<w:r><w:t xml:space='preserve'>{}</w:t></w:r>".format
    body = f"<w:p>{run('It costs ')}<w:del><w:r><w:delText>9</w:delText></w:r></w:del><w:ins>{run('7.')}</w:ins></w:p>"
    assert read(word(body), "word") == ["It costs 7."]


def test_reading_fetches_nothing(read, tmp_path):
    (tmp_path / "private").write_text("Kept out.")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        link = f"http://127.0.0.1:{server.getsockname()[1]}/"
        page = f"""<!DOCTYPE html SYSTEM "{link}"><link rel=stylesheet href="{link}"><p>It is warm.<img src="{link}">
        <iframe src="{(tmp_path / "private").as_uri()}"></iframe>"""
        assert read(page.encode(), "html") == ["It is warm."]
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_pdf_table_may_have_wrapped_and_empty_cells(read):
    def cell(text):
        return Paragraph(text, getSampleStyleSheet()["BodyText"])

    rows = [
        ["Pass", "Who may use it", "Fee"],
        ["Day", "Anyone who can swim two lengths unaided", "7"],
        ["Baby", "", "1"],
    ]
    SimpleDocTemplate(file := io.BytesIO()).build([Table([[*map(cell, row)] for row in rows], colWidths=100)])
    (text,) = read(file.getvalue(), "pdf")
    assert text.split("\n")[2:] == ["| Day | Anyone who can swim two lengths unaided | 7 |", "| Baby |  | 1 |"]


def test_a_sentence_runs_on_over_a_page_and_a_picture_is_named(converter):
    first, second = [(72, 100, "The pool is not"), (290, 30, "1")], [(72, 700, "open on Sundays."), (290, 30, "2")]
    converted = converter.convert(pdf(first, second, None, [(72, 700, "It is warm.")]), "pdf")
    found = [(each.text, each.page) for each in excerpts_of(converted.text)]
    assert (found, converted.unread_pages) == ([("The pool is not open on Sundays.", 1), ("It is warm.", 4)], (3,))


@pytest.mark.parametrize(
    ("make", "format_", "cause"),
    [
        (lambda: pdf(None, None), "pdf", "is a scan"),
        (lambda: pdf([(72, 700, "Hush.")], encrypt="sesame"), "pdf", "password"),
        (lambda: pdf([(72, 700, "Hush.")])[:300], "pdf", "damaged"),
        (lambda: b"", "pdf", "damaged"),
        (lambda: word("")[:3000], "word", "damaged"),
        (lambda: word("<w:p>"), "word", "damaged"),
        (lambda: word(""), "word", "holds no text"),
        (lambda: bytes.fromhex("d0cf11e0a1b11ae1"), "word", "password"),
        (lambda: word(" " * 30_000_000), "word", "times its size"),
        (lambda: b"<div>" * 5000 + b"Deep.", "html", "nested too deeply"),
        (lambda: b"<script>draw()</script>", "html", "holds no text"),
        (lambda: "Tea.\nCafé.".encode("latin-1"), "text", "not UTF-8 text, at line 2"),
        (lambda: b"a" * (2**25 + 1), "text", "the limit is"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(converter, make, format_, cause):
    with pytest.raises(UnreadableFile, match=cause):
        converter.convert(make(), format_)


def test_a_reader_that_runs_out_of_time_is_stopped_and_the_next_file_is_read(read, monkeypatch):
    monkeypatch.setattr(conversion, "_MOST_SECONDS", 1)
    with pytest.raises(UnreadableFile, match="within 1 seconds"):
        read(b"<p>It is warm.</p>" * 1_000_000, "html")
    monkeypatch.undo()
    assert read(b"<p>It is warm.", "html") == ["It is warm."]


@pytest.mark.parametrize(("name", "cause"), [("a.DOC", "Save it as .docx"), ("a.xlsx", ".csv"), ("a.png", "no known")])
def test_another_format_is_named(name, cause):
    with pytest.raises(UnreadableFile, match=cause):
        format_of(name)


@pytest.mark.parametrize(
    ("page", "passages"),
    [
        ("<header>Home</header><div role=dialog>Cookies?</div><p>Swim.</p><footer>© Pool</footer>", ["Swim."]),
        ("<table><tr><th>Opens<td>6:30<tr><th>Closes<td>22:00</table>", ["Opens: 6:30", "Closes: 22:00"]),
        (
            "<table><tfoot><tr><td>All<td>-</tfoot><thead><tr><th>Pass<th>Sauna<tbody><tr><td>Day<td><img alt=No>",
            ["| Pass | Sauna |\n|---|---|\n| Day | No |\n| All | - |"],
        ),
        (
            "<table><tr><td colspan=2>Fees<tr><td>Pass<td>Fee<tr><td>Day<td>7</table>",
            ["# Fees\n| Pass | Fee |\n|---|---|\n| Day | 7 |"],
        ),
        ("<details><summary>Dogs?</summary>No.</details>", ["# Dogs?\nNo."]),
        ("<h2><button aria-expanded=false>Dogs?</button></h2><div hidden>No.</div>", ["# Dogs?\nNo."]),
        ("<a role=tab aria-controls=b>Dogs</a><div id=b style='display: none'>No.</div>", ["# Dogs\nNo."]),
        ("<ul><li><input type=checkbox>Drained</ul>", ["- [ ] Drained"]),
        ("<h1>Pool</h1><p># of lanes: six</p><p>Swim.", ["# Pool\n\\# of lanes: six", "# Pool\nSwim."]),
        (
            "<p><b>Pool</b><p><b>Hours</b><p>Six.<p><b>Gym</b><p><b>Hours</b><p>Nine.",
            ["# Pool › Hours\nSix.", "# Gym › Hours\nNine."],
        ),
    ],
)
def test_a_page_keeps_its_meaning(read, page, passages):
    assert read(f"<meta charset=utf-8>{page}".encode(), "html") == passages


def test_a_word_file_has_its_own_heading_styles_and_words_that_nobody_sees(read):
    document = docx.Document()
    document.styles.add_style("Pool chapter", WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles["Heading 1"]
    document.add_paragraph("Fees for 2 adults", "Pool chapter")
    paragraph = document.add_paragraph("It costs 7.")
    paragraph.add_run(" It costs 8.").font.hidden = True
    paragraph.add_run(" It costs 9.").font.double_strike = True
    document.save(file := io.BytesIO())
    assert read(file.getvalue(), "word") == ["# Fees for 2 adults\nIt costs 7."]


def test_a_pdf_keeps_a_footnote_out_of_an_amount_and_a_bold_heading_above_another(read):
    lines = ["<b>Pool</b>", "<b>Fees</b>", "A day costs 7<super><font size=6>1</font></super> euros."]
    style = getSampleStyleSheet()["BodyText"].clone("spaced", spaceAfter=14)
    SimpleDocTemplate(file := io.BytesIO()).build([Paragraph(line, style) for line in lines])
    assert read(file.getvalue(), "pdf") == ["# Pool › Fees\nA day costs 7^1 euros."]
