"""Lets the pages and docstrings be written for the repository and `help`, and still make a site."""

import re
import textwrap
from pathlib import Path

from griffe import Extension
from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
BESIDE_DOCS = {"README.md": "index.md", "CHANGELOG.md": "", "CITATION.cff": "", "LICENSE": ""}


def on_files(files, config):
    for name, renamed in BESIDE_DOCS.items():
        text = (ROOT / name).read_text("utf-8").replace("](docs/", "](")
        files.append(File.generated(config, renamed or name, content=text))


def on_page_markdown(markdown, **_):
    """The file name after a block's language becomes its title."""
    return re.sub(r"^(```\w+) (\S+)$", r'\1 title="\2"', markdown, flags=re.MULTILINE)


class Examples(Extension):
    """Gives a docstring's closing example the heading by which it is shown as code."""

    def on_instance(self, obj, **_):
        if obj.docstring and ">>>" in obj.docstring.value:
            text, prompt, example = obj.docstring.value.partition(">>>")
            obj.docstring.value = f"{text}Examples:\n{textwrap.indent(prompt + example, '    ')}"


class LazyExports(Extension):
    """Shows the names that a package imports on first use, which only its stub lists."""

    def on_package(self, pkg, **_):
        for module in pkg["plot"], pkg["theory.analytic"]:
            imported = {name: it.target_path for name, it in module.members.items() if it.is_alias}
            module.exports = [name for name in imported if imported[name].startswith(pkg.name)]
