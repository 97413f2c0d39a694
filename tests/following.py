"""What the writer of a model does on reading a fix. Each way that a fix offers is one edit."""

import re

from fairml.language.forms import DATASET_CLAUSES, DECLARATIONS, FORMS


def put(*texts):
    return lambda text, found: [
        text[: found.span.start] + each + text[found.span.end :] for each in texts
    ]


def line(*texts):
    """In place of the line with the mistake."""

    def edit(text, found):
        start = text.rfind("\n", 0, found.span.start) + 1
        rest = text[start:].partition("\n")[2]
        return [f"{text[:start]}{each}\n{rest}" for each in texts]

    return edit


def swap(*patterns_and_texts):
    """All these changes together, if the first pattern occurs."""

    def edit(text, found):
        pairs = list(zip(patterns_and_texts[::2], patterns_and_texts[1::2], strict=True))
        if not re.search(pairs[0][0], text):
            return []
        for pattern, new in pairs:
            text = re.sub(pattern, new, text, count=1)
        return [text]

    return edit


def in_dataset(clause):
    return swap(r"}", f"{clause} }}")


def in_study(clause):
    return swap(r"}\s*\Z", f"{clause} }}")


def offered(start=0, stop=None):
    """Each of these of the fix's pieces of code, in place of the mistake."""
    return lambda text, found: put(*re.findall("`(.*?)`", found.fix)[start:stop])(text, found)


def taken_out(text, found):
    """From its list, or with its clause where it stands alone."""
    before, after = text[: found.span.start], text[found.span.end :]
    if before.endswith(", "):
        return [before[:-2] + re.sub(r"\A[^,)\n]*", "", after)]
    return [before + after[2:]] if after.startswith(", ") else line("")(text, found)


def removed(text, found):
    """Another column or part takes the place of one that the clause cannot do without."""
    kept_whole = (swap("b = score", "b = survey"), swap(", train 10%", ", validation 10%"))
    return [each for way in kept_whole for each in way(text, found)] or taken_out(text, found)


def apart(text, found):
    """Two experiments, of which one keeps the classifier and the other the step."""
    head, name, classifier, step = re.match(
        r"(.*)(experiment.*?{)\n(.*?)\n(.*)", text, re.S
    ).groups()
    other = name.replace("study", "other")
    return [f"{head}{name} {classifier} }}\n{other} classifier LogisticRegression {step}"]


LINEAR = "classifier LogisticRegression"
CLASSIFIER = r"classifier \S+"
SIDED = swap(r"protected sex\n", 'protected sex privileged "male"\n')
TO_EXPERIMENT = swap("audit", "experiment")
LOCAL_FILE = (put('"loans.csv"'),)
# A path is not opened as a model until the study runs.
LOCAL_MODEL = (put('"people.csv"'),)

# By how a fix starts; the longest start that fits counts.
WAYS = {
    "Add `adjusted_difference` to": (swap("metrics ", "metrics adjusted_difference, "),),
    "Add `as train`": (
        swap('a.csv"', 'a.csv" as train'),
        in_dataset("split train 75%, validation 25%"),
    ),
    "Add `import std.adult`": (swap(r"\A", "import std.adult\n"),),
    "Add `step 0.1`": (put("0.1..1 step 0.1", "0.1..1 count 10"),),
    "Add a `classifier` or `regressor`": (in_study(LINEAR), line("mitigation EqualizedOdds")),
    "Add a `classifier`, or give": (in_study(LINEAR), put("0.7")),
    "Add a `protected` clause": (in_dataset("protected race"), offered(1)),
    "Add a clause like `controls": (in_study("controls age"),),
    "Add an operator": (line("where `hours-per-week` > 3"),),
    "Add it to `features`": (swap("features ", "features region, "),),
    "Add one.": (in_study(LINEAR),),
    "Add the other groups": (
        line("derive rest = 1 - score protected tribe probabilities(a = score, b = rest)"),
    ),
    "Bound that side too": (in_study("require disparate_impact >= baseline"),),
    "Change one of the two bounds": (put(">= 0.6"),),
    "Change the arguments": (swap(r"\(.*\)", ""),),
    "Compare it with something": (offered(),),
    "Copy it from": (put(f'"{"0" * 64}"'),),
    "Copy it here": LOCAL_MODEL,
    "Copy the file here": LOCAL_FILE,
    "Derive one of them": (line("derive a = age"),),
    "End it with `*/`": (line("/* later */"),),
    "End the name": (put("`hours-per-week`"),),
    "End the text": LOCAL_FILE,
    "Give a bound inside": (swap(">= 80", ">= 0.8"), swap("<= 5", "<= 0.05")),
    "Give a cut-off": (offered(),),
    "Give a number without quotes": (
        put("25"),
        line("derive old = age >= 25 protected old privileged true"),
    ),
    "Give a number, or add": (put("0.7"), in_study("prediction age favorable > 30")),
    "Give a score with a cut-off": (swap("prediction .*", "prediction score favorable >= 0.5"),),
    "Give each its own": (swap(" then ", " mitigation "),),
    "Give every `prediction` the same": (
        swap("> 0.5", "> 0.5 among income > 2000"),
        swap("experiment", "audit"),
    ),
    "Give it a split like": (
        swap("split .*", "split train 60%, validation 20%, test 20%", " as train", ""),
    ),
    "Give it one role": (put("survey"),),
    "Give the model another name": (put("prod"),),
    "Give the new column another name": (put("doubled"),),
    "It takes a whole number": (swap("= -1", "= 1"), swap(r"max_depth = .*\)", "max_depth = 1)")),
    "It takes balanced": (put("balanced", "none", "[approved = 2]"),),
    "Keep it out of the features": (swap("reveal sex", ""), line("")),
    "Keep one of the two": (line(""), swap("features age, ", "features ")),
    "Keep the sides apart": (swap(" unprivileged .*", ""), swap("<= 25", "< 25")),
    "Leave it out to judge": (
        swap(" favorable > 0.5", ""),
        swap("income continuous", "income favorable > 2000"),
    ),
    "Make these parts add up": (put("train 80%"),),
    "Move it to the top": (swap('(?s){(.*)("Our loans.")', r"{ \2 \1"),),
    "Move the clause there": (
        swap(f"{LINEAR}\n}}\n(exp.*)\n.*", rf"}}\n\1 {LINEAR}"),
        swap("}\n(exp.*)\n(.*split .*)", r"\2 }\n\1"),
        swap(r"\A(source.*)", r"dataset d { \1 }"),
    ),
    'Name "white" or "other"': (put('"white"', '"other"'),),
    "Name a dataset with other rows": (
        swap(
            "test on loans(\n})", r'test on later\1 dataset later extends loans { source "l*.csv" }'
        ),
    ),
    "Name one of those": (put('"north"', '"south"'),),
    "Name the column of dates": (put("survey"),),
    "Name the column that it is made from": (
        put("age"),
        swap("missing 3 in old", "", "age > 50", "if age == 3 then none else age > 50"),
    ),
    "Name the privileged one, as in `protected race": (
        swap("protected race", 'protected race privileged "white"'),
        offered(1),
    ),
    "Name the privileged one, as in `protected sex": (SIDED, offered(1)),
    "Paths start from the folder": LOCAL_MODEL,
    "Paths start from the model's": LOCAL_FILE,
    "Put brackets around": (swap("(if .*)", r"(\1)"),),
    "Put the two in separate": (apart,),
    "Remove `frequency`": (line(""),),
    "Remove `split`": (line(""), swap(" as train", "")),
    "Remove it.": (line(""),),
    "Remove one `extends`": (swap(" extends a", ""),),
    "Remove one of the two clauses": (line(""), swap("features age", "")),
    "Remove one, or `derive`": (line("", "derive other = sex protected other"),),
    "Remove one.": (removed,),
    "Remove the argument": (put(""),),
    "Remove the clause, or make": (line(""), TO_EXPERIMENT),
    "Remove the clause.": (line(""),),
    "Remove them": (line(""),),
    "Rename one": (put("other"),),
    "Select by a metric such as": (offered(),),
    "Spell it as the class does": (put("my.classes.Thing"),),
    "Start with `dataset NAME": (put('dataset d { source "loans.csv" protected sex }'),),
    "Start with one of: import": (put(""),),
    "Start with one of: source": (line("sample 3"),),
    "Stay below 1e308": (put("9e307"),),
    "Take it out": (taken_out,),
    "Take it out of `controls`. To compare": (
        taken_out,
        line("controls age metrics adjusted_difference, disparate_impact(within = sex)"),
    ),
    "The columns are": (offered(0, 1),),
    "Use 1 to rise": (put("1", "-1"),),
    "Use `EqualizedOdds` or `auto`": (
        offered(),
        swap('grade favorable "a"', "score favorable > 0.5"),
    ),
    "Use `accuracy`": (offered(),),
    "Use `auto`, or another": (offered(0, 1),),
    "Use `is missing`": (line("where age is missing", "where age is not missing"),),
    "Use `mitigation auto`": (put("auto"),),
    "Use `true` or `false`": (offered(),),
    "Use `week`": (offered(),),
    "Use a classifier that takes": (swap(CLASSIFIER, LINEAR), apart),
    "Use a method that takes": (
        swap("weight survey", ""),
        swap(r"(?s)classifier .*\n}", f"{LINEAR} }}"),
    ),
    "Use a number above 0": (put("0.99"),),
    "Use a number here": (put("age"),),
    "Use a score from 0 to 1": (put("0", "1"),),
    "Use a step above 0": (put("0.1..1 step 0.1"),),
    "Use a whole number from 0 to": (put("0", "4000000000"),),
    "Use a whole number from 1 to": (put("1", "1000"),),
    "Use a whole number from 3 to": (put("3", "100"),),
    "Use a whole number of at least 1": (put("1"),),
    "Use a whole number of at least 2": (put("2"),),
    "Use https": (swap("http:", "https:"), swap('csv"', f'csv"(sha256 = "{"0" * 64}")')),
    "Use it in a `mitigation`": (swap("prepare", "mitigation"),),
    "Use it in an `experiment` with": (swap("audit(.*)", rf"experiment\1 {LINEAR}"),),
    "Use it in an experiment with a mitigation": (in_study(f"{LINEAR} mitigation LFR"),),
    "Use letters, digits and `_`": (put("_"),),
    "Use more than 0% and at most": (line("split train 99%, test 1%"),),
    "Use more than 0% and less": (put("99%"),),
    "Use one of its probabilities": (line("where score > 0.5"),),
    "Use one such as `balanced": (offered(),),
    'Use one such as "utf-8"': (put('"utf-8"', '"cp1252"'),),
    "Use text here": (put('"old"'),),
    "Write `illegal_discrimination(": (put("illegal_discrimination(within = region)"),),
    "Write `mitigation auto` on its own": (put("prepare Reweighing mitigation auto"),),
    "Write a range like": (line("where age in 18..65", "where 18 < age and age < 65"),),
    "Write it like `0.8`": (offered(0, 1),),
    "Write it like `>= baseline": (
        line("require accuracy >= baseline - 0.01", "require accuracy >= baseline * 0.99"),
    ),
    'Write it like `["yes"': (swap(r'{"refused": 2}', '["refused" = 2]'),),
    "Write it like `audit history": (put("history"),),
    "Write it like `bin(": (put("[25, 45]"),),
    "Write it like `date(": (line('where age > date("2024-01-31")'),),
    "Write it like `experiment approvals": (put("on loans {"),),
    "Write it like `max(": (put("max(age, 0)"),),
    "Write it like `max_depth": (offered(),),
    "Write it like `region in": (line('where region in ["north", "south"]'),),
    "Write it once for each": (
        line("metrics consistency(neighbors = 3), consistency(neighbors = 5)"),
    ),
    "Write one `classifier` clause": (put(" classifier"),),
    "`PrejudiceRemover` goes after": (swap("classifier", "mitigation"),),
    "`fairml list` shows them all": (offered(1),),
}


def followed(found, text):
    """The model after each way of doing as the diagnostic's fix says."""
    if edit := found.replacement:
        return [text[: edit.span.start] + edit.text + text[edit.span.end :]]
    assert not re.fullmatch(r"(Write|Did you mean) `[^`]*`[.?]", found.fix), "no edit"
    start = max((each for each in WAYS if found.fix.startswith(each)), key=len, default=None)
    if not start and (edited := _with_its_example(found, text)):
        return edited
    assert start, f"WAYS does not say how to follow: {found.fix}"
    edited = [each for way in WAYS[start] for each in way(text, found)]
    assert edited, f"No way applies: {found.fix}"
    return edited


def _with_its_example(found, text):
    """Where the fix shows a whole clause."""
    example = re.match(r"(Add [\w ,]*|Write it )like `((\w+) .*?)`", found.fix)
    if not example or example[3] not in FORMS.keys() - DECLARATIONS.keys():
        return []
    if example[1] == "Write it ":
        own = text[text.rfind("\n", 0, found.span.start) + 1 :].lower().split()
        return line(example[2])(text, found) if own[:1] == [example[3]] else []
    end = text.index("}", 0 if example[3] in DATASET_CLAUSES else found.span.start)
    return [f"{text[:end]} {example[2]} {text[end:]}"]
