"""Bring each tokviz.po up to date with the source, compile it, and list what is left to translate."""

import io
import sys
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

from tokviz.i18n import LANGUAGES
from tokviz.system.paths import write_file

ROOT = Path(__file__).resolve().parents[2]


def source_messages() -> Catalog:
    """In the order of the source, so that a translator meets related strings together."""
    template = Catalog(project="tokviz")
    for name, _line, message, _comments, _context in extract_from_dir(ROOT / "tokviz"):
        template.add(message, locations=[(Path(name).as_posix(), 0)])
    return template


def po_path(language: str) -> Path:
    return ROOT / "resources" / "translations" / language / "LC_MESSAGES" / "tokviz.po"


def read_catalog(language: str) -> Catalog:
    return read_po(io.BytesIO(po_path(language).read_bytes()), locale=language)


def compiled(catalog: Catalog) -> bytes:
    content = io.BytesIO()
    write_mo(content, catalog)
    return content.getvalue()


def untranslated(catalog: Catalog, template: Catalog) -> list[str]:
    """The first form of each message that has no translation."""

    def is_done(message_id: str) -> bool:
        known = catalog.get(message_id)
        return bool(known and known.string and all(known.string) and not known.fuzzy)

    ids = [message.id if isinstance(message.id, str) else message.id[0] for message in template if message.id]
    return [message_id for message_id in ids if not is_done(message_id)]


def main() -> int:
    template, left = source_messages(), 0
    for language in LANGUAGES.keys() - {"en"}:
        catalog = read_catalog(language)
        catalog.update(template, no_fuzzy_matching=True, update_creation_date=False)
        text = io.BytesIO()
        write_po(text, catalog, width=0, ignore_obsolete=True, include_lineno=False)
        write_file(po_path(language), text.getvalue().rstrip() + b"\n")
        write_file(po_path(language).with_suffix(".mo"), compiled(catalog))
        missing = untranslated(catalog, template)
        print(f"{po_path(language).relative_to(ROOT)}: {len(missing)} of {len(template)} left to translate")
        left += len(missing)
    return int(left > 0)


if __name__ == "__main__":
    sys.exit(main())
