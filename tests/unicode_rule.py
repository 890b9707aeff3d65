"""The `words` tokenizer's character classes, from unicodedata. Run it to print character_classes.txt."""

import sys
import unicodedata
from itertools import groupby

ALONE = ("CJK ", "IDEOGRAPHIC ", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "HENTAIGANA", "THAI")


def character_class(character):
    if 0x20000 <= ord(character) < 0x3FFFE:  # two planes set aside for Han, so later additions work
        return "alone"
    category = unicodedata.category(character)[0]
    if category == "M":
        return "mark"
    if category not in "LN":
        return "gap"
    return "alone" if unicodedata.name(character, "").startswith(ALONE) else "word"


if __name__ == "__main__":
    print(f"# Unicode {unicodedata.unidata_version}: the first code point of each run, and its class.")
    print("# Stored indexes depend on this table: a change needs a new tokenizer revision.")
    for name, run in groupby(range(sys.maxunicode + 1), lambda point: character_class(chr(point))):
        print(f"{next(run):x} {name}")
