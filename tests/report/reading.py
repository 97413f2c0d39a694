"""Reading a report as its reader would."""

import base64
import io

import lxml.etree
import lxml.html
from rich.console import Console

from fairml.report import html_report, print_results


def squeezed(text):
    return " ".join(text.split())


class Page:
    def __init__(self, html):
        self.html = html
        self.root = lxml.html.fromstring(html)

    @classmethod
    def of(cls, results):
        return cls(html_report(results))

    @property
    def text(self):
        return squeezed(self.root.find(".//main").text_content())

    @property
    def finding(self):
        return squeezed(" ".join(self.root.find_class("finding")[0].itertext()))

    @property
    def titles(self):
        return self.root.xpath("//h3/text()")

    def section(self, title):
        return self.root.xpath("//section[h3=$title]", title=title)[0]

    def rows(self, title, table=0):
        rows = self.section(title).xpath(".//tbody")[table]
        return [
            [squeezed(cell.text_content()) for cell in row]
            for row in rows
            if row.get("class") != "heading"
        ]

    def plots(self, title):
        """The texts in each plot of a section."""
        sources = self.section(title).xpath(".//img/@src")
        images = [lxml.etree.fromstring(base64.b64decode(s.partition(",")[2])) for s in sources]
        return [[text.text for text in image.iterfind(".//{*}text")] for image in images]


def printed(results, width=80, printer=print_results):
    console = Console(file=io.StringIO(), width=width, color_system=None)
    printer(results, console)
    return console.file.getvalue()
