"""Text from outside, and text for people."""


def well_formed(text: str) -> str:
    """Without lone surrogates. Command lines, JSON and file names can hold them; tokenizers and SQLite cannot."""
    return text.encode(errors="replace").decode()


def one_line(text: str) -> str:
    """Well formed, and with single spaces between its words."""
    return " ".join(well_formed(text).split())


def counted(count: int, noun: str) -> str:
    """Such as "1 pair" and "1,200 pairs"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
