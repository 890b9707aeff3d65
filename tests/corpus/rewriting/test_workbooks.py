import re
from zipfile import ZipFile

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table
from rewrites import MARK, rewritten

from selfrep_sa import InputError
from selfrep_sa.corpus.rewriting.writing import check_rewritable
from selfrep_sa.corpus.sources import open_sources

TEXTS = [f"Text {number} <&> has{MARK} a few words." for number in range(1, 6)]


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["id", "text", "link"])
    for number, text in enumerate(TEXTS, 1):
        book.active.append([number, text, f"link{number}"])
    return book


def parts_of(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def save_parts(path, parts):
    with ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def with_shared_strings(path):
    """Move the strings into a table of their own, as Excel saves them."""
    parts, strings = parts_of(path), []

    def share(cell):
        strings.append(f"<si>{cell[1]}</si>")
        return f't="s"><v>{len(strings) - 1}</v>'

    sheet, links, types = "xl/worksheets/sheet1.xml", "xl/_rels/workbook.xml.rels", "[Content_Types].xml"
    parts[sheet] = re.sub('t="inlineStr"><is>(.*?)</is>', share, parts[sheet])
    if strings:
        main = "http://schemas.openxmlformats.org/"
        parts["xl/sharedStrings.xml"] = f'<sst xmlns="{main}spreadsheetml/2006/main">{"".join(strings)}</sst>'
    if "sharedStrings" not in parts[links]:
        link = (
            f'Id="s" Type="{main}officeDocument/2006/relationships/sharedStrings" Target="sharedStrings.xml"'
        )
        parts[links] = parts[links].replace("</Relationships>", f"<Relationship {link}/></Relationships>")
    if "sharedStrings" not in parts[types]:
        kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
        entry = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/>'
        parts[types] = parts[types].replace("</Types>", f"{entry}</Types>")
    save_parts(path, parts)


@pytest.mark.parametrize("shared", [False, True])
def test_links_styles_and_hidden_rows_stay_with_their_records(tmp_path, shared):
    book = workbook()
    sheet = book.active
    for row in range(2, 7):
        sheet.cell(row, 3).hyperlink = f"https://example.org/{row - 1}"
    sheet.row_dimensions[5].hidden = True
    sheet["B5"].font = Font(bold=True)
    sheet["B4"] = CellRichText("=Plain [c", TextBlock(InlineFont(i=True), "ut]and slanted words, too."))
    sheet.add_table(Table(displayName="Data", ref="A1:C6"))
    book.save(tmp_path / "a.xlsx")
    if shared:
        with_shared_strings(tmp_path / "a.xlsx")
    assert check_rewritable(open_sources(tmp_path / "a.xlsx")) == {}
    copy, dropped = rewritten(tmp_path / "a.xlsx", [2, 5])
    sheet = openpyxl.load_workbook(copy, rich_text=True).active
    assert [(id.value, link.hyperlink.target[-1]) for id, _, link in sheet["A2:C4"]] == [
        (n, str(n)) for n in (1, 3, 4)
    ]
    assert [row for row, style in sheet.row_dimensions.items() if style.hidden] == [4]
    assert (sheet["B4"].value, sheet["B4"].font.b) == (TEXTS[3].replace(MARK, ""), True)
    assert [str(run) for run in sheet["B3"].value] == ["=Plain ", "and slanted words, too."]
    assert sheet["B3"].value[1].font.i and (sheet.max_row, sheet.tables["Data"].ref) == (4, "A1:C4")
    assert [record["text"] for record in dropped] == [TEXTS[1], TEXTS[4]]
    assert not re.search(r"Text [25]|\[cut", "".join(parts_of(copy).values()))


@pytest.mark.parametrize(
    ("cause", "change"),
    [
        ("formulas", lambda book: book.create_sheet("Sums").append(["=SUM(Sheet!A2:A6)"])),
        ("comments", lambda book: setattr(book.active["A4"], "comment", Comment("Check this", ""))),
        ("merged across rows", lambda book: book.active.merge_cells("C3:C4")),
    ],
)
def test_what_points_at_rows_forbids_dropping_but_not_cutting(tmp_path, cause, change):
    book = workbook()
    change(book)
    book.save(tmp_path / "a.xlsx")
    assert cause in check_rewritable(open_sources(tmp_path / "a.xlsx"))[0]
    old, new = parts_of(tmp_path / "a.xlsx"), parts_of(rewritten(tmp_path / "a.xlsx")[0])
    sheet = "xl/worksheets/sheet1.xml"
    assert new.pop(sheet).replace(' xml:space="preserve"', "") == old.pop(sheet).replace(MARK, "")
    assert new == old


def test_text_that_a_formula_makes_is_refused_beforehand(tmp_path):
    book = workbook()
    book.active["B3"] = "=B2"
    book.save(tmp_path / "a.xlsx")
    assert "formulas" in check_rewritable(open_sources(tmp_path / "a.xlsx"))[0]
    parts, computed = parts_of(tmp_path / "a.xlsx"), '<c r="B3" t="str"><f>B2</f><v>Some text</v></c>'
    save_parts(
        tmp_path / "a.xlsx", {name: re.sub('<c r="B3".*?</c>', computed, xml) for name, xml in parts.items()}
    )
    with pytest.raises(InputError, match="formulas in its column 'text'"):
        check_rewritable(open_sources(tmp_path / "a.xlsx"))
