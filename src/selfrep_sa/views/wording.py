"""Numbers in sentences."""


def counted(count: int, one: str, many: str | None = None) -> str:
    """As in "1 record" and "1,200 records"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def percent(share: float) -> str:
    """Never rounded to none or to all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
