"""The formats that there are, and which of them a file has. A built-in format is registered here and nowhere else."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from biotope.core.errors import BiotopeError, Findings, nearest
from biotope.core.plugins import FORMATS, Plugins, load_plugins
from biotope.formats.base import Format
from biotope.formats.delimited.format import DELIMITED
from biotope.formats.duckdb_file import DuckDBFile
from biotope.formats.fasta import Fasta
from biotope.formats.file import DataFile
from biotope.formats.json.format import JSON_RECORDS
from biotope.formats.kgx import Kgx
from biotope.formats.lines import TextLines
from biotope.formats.ontology.obo import Obo
from biotope.formats.ontology.obograph import OboGraph
from biotope.formats.parquet import Parquet
from biotope.formats.rdf import Rdf
from biotope.formats.sqlite import Sqlite
from biotope.formats.tabbed.gff import Gff3, Gtf
from biotope.formats.tabbed.gmt import Gmt
from biotope.formats.tabbed.go import Gaf, Gpad, Gpi
from biotope.formats.tabbed.mitab import Mitab
from biotope.formats.tabbed.vcf import Vcf
from biotope.formats.xlsx import Workbook
from biotope.formats.xml.items import Items
from biotope.formats.xml.records import Xml

# What a manifest means when it names no format, as those of release 1.0 and of other programs do. This list never
# grows: a `.vcf` file that such a manifest describes as a plain table stays one.
IMPLIED: tuple[Format, ...] = (DELIMITED, Parquet(), JSON_RECORDS, Workbook(), DuckDBFile())

# The first that recognises a file reads it, so a special case goes before the general one.
BUILT_IN: tuple[Format, ...] = (
    Obo(),
    OboGraph(),
    Rdf(),
    Xml(),
    Items(),
    Sqlite(),
    Gtf(),
    Gff3(),
    Gaf(),
    Gpad(),
    Gpi(),
    Mitab(),
    Vcf(),
    Fasta(),
    Gmt(),
    Kgx(),
    *IMPLIED,
    TextLines(),
)


class Formats:
    """The built-in formats and those of installed packages, which are imported only when one may be needed."""

    @cached_property
    def _plugins(self) -> Plugins[Format]:
        built_in = frozenset(each.name for each in BUILT_IN)
        plugins = load_plugins(FORMATS, Format, built_in)  # type: ignore[type-abstract]
        for name, plugin in plugins.loaded.items():
            plugin.name, plugin.package = name, plugins.packages[name]
        return plugins

    def named(self, name: str) -> Format:
        if built_in := next((each for each in BUILT_IN if each.name == name), None):
            return built_in
        if name in self._plugins.broken:
            raise BiotopeError([self._plugins.broken[name]])
        if name not in self._plugins.loaded:
            known = sorted([*(each.name for each in BUILT_IN), *self._plugins.loaded])
            message = f"unknown format '{name}'. {nearest(name, known)} If a plug-in adds it, install that package."
            raise BiotopeError(message, code="unknown_format", format=name, known=known)
        return self._plugins.loaded[name]

    def recognise(self, file: DataFile, findings: Findings) -> Format | None:
        """The format that claims a file, asking plug-ins first. One that is broken is passed over, with a warning."""
        faults = Findings(self._plugins.broken.values())
        recognised = None
        for candidate in (*self._plugins.loaded.values(), *BUILT_IN):
            with faults.catching(), candidate.guarded(file):
                if candidate.recognises(file):
                    recognised = candidate
                    break
        findings.extend(replace(fault, severity="warning") for fault in faults)
        return recognised


def implied_format(file: DataFile, media_types: Sequence[str] = ()) -> Format | None:
    """The format of a file whose manifest names none: by its extension, as more often right, or its media type."""
    by_suffix = (each for each in IMPLIED if file.suffix in each.suffixes)
    by_media_type = (each for each in IMPLIED if each.media_type_part and each.media_type_part in " ".join(media_types))
    return next(by_suffix, None) or next(by_media_type, None)
