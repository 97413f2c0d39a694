"""Reading a report as its reader would."""

import io

import lxml.html
import pandas as pd
from rich.console import Console

import fairml
from fairml.report import html_report, print_results


def squeezed(text):
    return " ".join(text.split())


def text_of(element):
    return squeezed(" ".join(element.itertext()))


def cells(table):
    rows = table.xpath(".//tbody/tr[not(@class='heading')]")
    return [[text_of(cell) for cell in row] for row in rows]


class Page:
    def __init__(self, html):
        self.html = html
        self.root = lxml.html.fromstring(html)

    @classmethod
    def of(cls, results):
        return cls(html_report(results))

    def part(self, name):
        return self.root.find_class(name)[0]

    @property
    def text(self):
        return squeezed(self.part("fairml").text_content())

    @property
    def tags(self):
        return [text_of(tag) for tag in self.part("verdict").find_class("tag")]

    @property
    def headline(self):
        return text_of(self.part("headline"))

    @property
    def verdict(self):
        """The tags, the headline and its riders."""
        return text_of(self.part("verdict"))

    @property
    def finding(self):
        return text_of(self.part("finding"))

    @property
    def points(self):
        return {
            text_of(topic): " ".join(squeezed(p.text_content()) for p in told)
            for topic, told in self.part("points")
        }

    @property
    def titles(self):
        return self.root.xpath("//summary/*/text()")

    def section(self, title):
        path = "//details[summary/*=$title] | //section[h2=$title]"
        return self.root.xpath(path, title=title)[0]

    def rows(self, title, table=0):
        return cells(self.section(title).xpath(".//table")[table])

    def tips(self, title):
        """What pointing at each mark shows, by plot."""
        plots = self.section(title).find_class("plot")
        return [[text_of(tip) for tip in plot.find_class("tip")] for plot in plots]


def people(columns, *lines):
    """A table from lines that each end in the number of people like it."""
    rows = [line[:-1] for line in lines for _ in range(line[-1])]
    return pd.DataFrame(rows, columns=columns.split())


def hires(*lines, by="sex"):
    """Each line has a group, how many of it are hired, and how many it has."""
    listed = [(*g, "yes", n) for *g, n, _ in lines] + [(*g, "no", of - n) for *g, n, of in lines]
    return people(f"{by} hired", *listed)


def run(table, dataset, study, **options):
    kind, _, clauses = study.partition(" ")
    text = f"dataset d {{ {dataset} }} {kind} s on d {{ {clauses} }}"
    return fairml.run(text, data={"d": table}, jobs=1, **options).results


def printed(results, width=80, printer=print_results):
    console = Console(file=io.StringIO(), width=width, color_system=None)
    printer(results, console)
    return console.file.getvalue()
