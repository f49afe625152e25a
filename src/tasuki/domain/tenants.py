"""A tenant's name, as it is stored and compared."""

_TYPOGRAPHIC_SPACES = "".join(map(chr, range(0x2000, 0x200B)))
# Nobody can see these characters at the start or the end of a name.
INVISIBLE = " \t\n\r\v\f\u00a0\u200b\u2060\u3000\ufeff" + _TYPOGRAPHIC_SPACES


def tenant_name(typed: str | None) -> str | None:
    """Remove the spaces around a name. A blank name is kept, so it never means "no tenant"."""
    if typed is None:
        return None
    return typed.strip(INVISIBLE) or typed
