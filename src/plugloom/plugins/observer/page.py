"""A note's learning page: one private file that loads nothing and runs nothing."""

import os
from html import escape
from pathlib import Path

from .note import Note

_KEPT = 200
_PAGE = """\
<!doctype html>
<html>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font: 17px/1.6 system-ui, sans-serif }}
body {{ max-width: 42rem; margin: 3rem auto; padding: 0 1rem; overflow-wrap: anywhere }}
h1 {{ line-height: 1.25 }}
h2 {{ font-size: 1.1rem; margin: 2rem 0 0 }}
p, blockquote {{ white-space: pre-wrap }}
blockquote {{ margin: 0; padding: .5rem 1rem; border-left: 4px solid #d9a400; background: #d9a40018 }}
footer {{ margin-top: 3rem; font-size: .85rem; opacity: .7 }}
</style>
<h1 dir="auto">{title}</h1>
<blockquote dir="auto"><b>{tag}</b>  {text}</blockquote>
{sections}
<footer>From plugloom's observer, which can be wrong. This page is a file on your machine.</footer>
</html>
"""


def write(note: Note, lesson: str, folder: Path) -> Path:
    texts = {"In short": note.detail, "The lesson": lesson, **note.explanations}
    sections = (f'<h2>{escape(name)}</h2>\n<p dir="auto">{escape(text)}</p>' for name, text in texts.items() if text)
    title = escape(note.title or note.subject)
    page = _PAGE.format(title=title, tag=escape(note.tag), text=escape(note.text), sections="\n".join(sections))
    path = folder / f"{note.id}.html"
    with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(page)
    for old in sorted(folder.glob("*.html"), key=os.path.getmtime)[:-_KEPT]:
        old.unlink()
    return path
