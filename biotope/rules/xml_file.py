"""Read InterMine's XML files, with line numbers. Entities are refused, so a file cannot expand or name another."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl, Locator

from biotope.core.errors import BiotopeError, Place
from biotope.core.project import Project
from biotope.rules.folder import readable


@dataclass(frozen=True)
class XmlElement:
    tag: str
    attributes: dict[str, str]
    place: Place
    children: list[XmlElement] = field(default_factory=list)

    def __getitem__(self, name: str) -> str:
        if not self.attributes.get(name):
            raise BiotopeError(
                f"<{self.tag}> needs the attribute '{name}'.",
                self.place,
                code="missing_xml_attribute",
                element=self.tag,
                attribute=name,
            )
        return self.attributes[name]


class _TreeBuilder(ContentHandler):
    def __init__(self, file: str) -> None:
        super().__init__()
        self.file, self.locator = file, Locator()
        self.open = [XmlElement("", {}, Place(file))]

    @property
    def place(self) -> Place:
        return Place(self.file, self.locator.getLineNumber())

    def setDocumentLocator(self, locator: Locator) -> None:
        self.locator = locator

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        element = XmlElement(name, {key: value.strip() for key, value in attrs.items()}, self.place)
        self.open[-1].children.append(element)
        self.open.append(element)

    def endElement(self, name: str) -> None:
        self.open.pop()


def read_xml(project: Project, path: Path) -> XmlElement:
    from defusedxml import DefusedXmlException, sax

    builder = _TreeBuilder(project.shown(path))
    try:
        sax.parseString(readable(project, path).read_bytes(), builder)
    except SAXParseException as error:
        raise BiotopeError(
            f"not valid XML: {error.getMessage()}.", Place(builder.file, error.getLineNumber()), code="invalid_xml"
        ) from error
    except DefusedXmlException as error:
        raise BiotopeError(
            "XML entities and external references are not allowed. Remove them.",
            builder.place,
            code="xml_entities_refused",
        ) from error
    except (LookupError, ValueError) as error:
        raise BiotopeError(
            f"not readable as XML: {error}. Save it as UTF-8.", Place(builder.file, 1), code="invalid_xml"
        ) from error
    return builder.open[0].children[0]
