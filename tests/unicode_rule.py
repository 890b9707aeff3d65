"""The `words` tokenizer's character classes, from unicodedata. Run it to print character_classes.txt."""

import sys
import unicodedata
from itertools import groupby

# Scripts that are written without spaces between words, by the start of their characters' names.
UNSPACED = (
    *("CJK ", "IDEOGRAPHIC ", "VERTICAL IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA"),
    *("HENTAIGANA", "VERTICAL KANA", "BOPOMOFO", "YI ", "TANGUT", "NUSHU", "KHITAN", "HANGZHOU"),
    *("THAI", "LAO ", "KHMER", "MYANMAR", "TAI LE", "NEW TAI LUE", "TAI THAM", "TAI VIET", "AHOM"),
    *("JAVANESE", "BALINESE", "BUGINESE", "BATAK", "MAKASAR"),
)
# Unicode's Default_Ignorable_Code_Point, less its unassigned ranges: a reader does not see these.
INVISIBLE = (
    *((0xAD, 0xAD), (0x34F, 0x34F), (0x61C, 0x61C), (0x115F, 0x1160), (0x17B4, 0x17B5), (0x180B, 0x180F)),
    *((0x200B, 0x200F), (0x202A, 0x202E), (0x2060, 0x206F), (0x3164, 0x3164), (0xFE00, 0xFE0F)),
    *((0xFEFF, 0xFEFF), (0xFFA0, 0xFFA0), (0x1BCA0, 0x1BCA3), (0x1D173, 0x1D17A), (0xE0000, 0xE01EF)),
)
INVISIBLE_POINTS = {point for first, last in INVISIBLE for point in range(first, last + 1)}


def character_class(character):
    point = ord(character)
    if point in INVISIBLE_POINTS:
        return "invisible"
    # Han has two planes set aside, so later additions work. unicodedata has no names for Tangut.
    if 0x20000 <= point < 0x3FFFE or 0x17000 <= point <= 0x187F7 or 0x18D00 <= point <= 0x18D08:
        return "alone"
    category = unicodedata.category(character)[0]
    if category == "M" or character in "\uff9e\uff9f":  # the half-width voicing marks count as letters
        return "mark"
    if category not in "LN":
        return "gap"
    return "alone" if unicodedata.name(character, "").startswith(UNSPACED) else "word"


def folded(word):
    visible = "".join(character for character in word if ord(character) not in INVISIBLE_POINTS)
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", visible).casefold())
    return unicodedata.normalize("NFC", plain.replace("ı", "i").replace("i\u0307", "i"))


if __name__ == "__main__":
    print(f"# Unicode {unicodedata.unidata_version}: the first code point of each run, and its class.")
    print("# Stored indexes depend on this table: a change needs a new tokenizer revision.")
    for name, run in groupby(range(sys.maxunicode + 1), lambda point: character_class(chr(point))):
        print(f"{next(run):x} {name}")
