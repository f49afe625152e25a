"""Reads the catalog of Tasuki's messages."""

import pkgutil
from importlib import import_module

from tasuki.domain import messages


def catalog():
    """Return every code with its forms: one template, or a singular and a plural."""
    found = {}
    for area in pkgutil.iter_modules(messages.__path__):
        module = import_module(f"{messages.__name__}.{area.name}")
        for code, template in getattr(module, "TEXTS", {}).items():
            assert code.startswith(f"{area.name}."), f"{code} is in {area.name}.py"
            found[code] = [template] if isinstance(template, str) else list(template)
    return found


def all_templates():
    return [template for forms in catalog().values() for template in forms]
