"""What a saved variant holds of FairML's, and the list of the fields that may not change.

Each line of `saved_fields.txt` is a kind, then the fields that its instances store.
"""

import io
import pickletools
from pathlib import Path

from fairml.saving import pickling

LIST = Path(__file__).with_name("saved_fields.txt")
MIGRATE = (
    "Variants that users have saved would no longer load as they were. A new field needs a default "
    "that keeps their decisions; any other change needs a migration and a new format."
)
# They call each function that a saved script may refer to.
DERIVES = """
  derive ratio = merit / proxy
  derive band = bin(merit, [-1, 1])
  derive size = floor(max(merit, proxy)) + log(abs(min(merit, proxy)) + 1)
  derive late = applied > date("2024-02-01")
  derive northern = if region in ["north"] then 1 else 0
  derive stayed = region == origin
  where insured or merit > 0
"""


def listed_fields():
    return {kind: set(fields) for kind, *fields in map(str.split, LIST.read_text().splitlines())}


def assert_listed(folder):
    """Fail unless the one variant saved in an output folder keeps to the list."""
    (path,) = Path(folder).glob("models/*/predictor.pkl")
    pickled = path.read_bytes()
    texts = {text for _, text, _ in pickletools.genops(pickled) if isinstance(text, str)}
    places = {text for text in texts if text.startswith("fairml.")} - {"fairml.runtime"}
    assert not places, f"Give the classes that are saved from {places} a kind in saving/kinds.py."
    listed = listed_fields()
    changed = [
        " ".join([kind, *sorted(fields)])
        for kind, fields in fields_in(pickled).items()
        if fields != listed.get(kind)
    ]
    assert not changed, "\n".join([f"{LIST.name} lacks these lines. {MIGRATE}", *changed])


def fields_in(pickled):
    found = {}

    class Walker(pickling.Writer):
        def persistent_id(self, value):
            if type(value).__module__.startswith("fairml."):
                kind, _ = pickling.kind_of(type(value))
                found[kind] = set(getattr(value, "_fields", None) or value.__getstate__() or ())
            return super().persistent_id(value)

    Walker(io.BytesIO()).dump(pickling.loads(pickled))
    return found
