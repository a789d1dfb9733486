"""Small files of each format of markup, for the tests of their readers."""

import io
import zipfile

import lexiscope as ls

TRANSITIONAL = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def text_and_notes(path, **options):
    corpus = ls.read(path, **options)
    return " ".join(corpus.text().split()), "\n".join(corpus.notes)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return buffer.getvalue()


def xhtml(body, head=""):
    return (
        '<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops">'
        f"<head><title/>{head}</head><body>{body}</body></html>"
    )


def book(*pages, files=(), package=""):
    items = "".join(
        f'<item id="p{k}" href="text/{k}.xhtml" media-type="application/xhtml+xml"/><itemref idref="p{k}"/>'
        for k in range(len(pages))
    )
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="o/b.opf"/></container>',
            "o/b.opf": f'<package xmlns:dc="dc">{items}{package}</package>',
            **{f"o/text/{k}.xhtml": page for k, page in enumerate(pages)},
            **dict(files),
        }
    )


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def word_file(body, namespace=TRANSITIONAL, relations=RELATIONS, **parts):
    """Each of `parts` is named by its kind of relation, such as `footnotes` or `header`."""
    spaces = f'xmlns:w="{namespace}" xmlns:r="{relations}" xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    links = '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{}</Relationships>'
    link = f'<Relationship Id="{{0}}" Type="{relations}/{{0}}" Target="{{1}}"/>'
    types = "".join(
        f'<Override PartName="/word/{part}.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}+xml"/>'
        for part, kind in {"document": "document.main", **{part: part for part in parts}}.items()
    )
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
            "_rels/.rels": links.format(link.format("officeDocument", "word/document.xml")),
            "word/_rels/document.xml.rels": links.format(
                "".join(link.format(kind, f"{kind}.xml") for kind in parts)
            ),
            "word/document.xml": f"<w:document {spaces}><w:body>{body}</w:body></w:document>",
            **{
                f"word/{kind}.xml": f"<w:{kind} {spaces}>{xml}</w:{kind}>"
                for kind, xml in parts.items()
            },
        }
    )
