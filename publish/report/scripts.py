"""The report's scripts as the page carries them.

The sources are ES modules, so that tsc and ESLint can check them. A page in one file cannot import, so
they are joined here, each in a function of its own. They may use only named imports, with no cycle.
"""

import re
from importlib.resources import files

ASSETS = files(__package__) / "assets"
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./([\w-]+\.js)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|const) (\w+))", re.MULTILINE)


def read_asset(*path: str) -> str:
    return ASSETS.joinpath(*path).read_text("utf-8")


def page_scripts() -> list[str]:
    """Every report is a copy of the libraries, so it carries their licences."""
    libraries = [
        f"/*\n{read_asset('vendor', f'{name}-LICENSE.txt')}*/\n{read_asset('vendor', f'{name}.min.js')}"
        for name in ("d3", "plot")
    ]
    modules: dict[str, str] = {}
    _add("main.js", modules)
    return [*libraries, '"use strict";\n{\nconst modules = {};\n' + "".join(modules.values()) + "}"]


def _add(name: str, modules: dict[str, str]) -> None:
    """Adds the module after those that it imports."""
    if name in modules:
        return
    source = read_asset("js", name)
    for _, imported in _IMPORT.findall(source):
        _add(imported, modules)
    exported = ", ".join(each for _, each in _EXPORT.findall(source))
    body = _EXPORT.sub(r"\1", _IMPORT.sub(r'const \1 = modules["\2"];', source))
    modules[name] = f'modules["{name}"] = (() => {{\n{body}return {{ {exported} }};\n}})();\n'
