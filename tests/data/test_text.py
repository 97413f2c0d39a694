"""Free text as TF-IDF and as embeddings."""

import pickle
import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from support import BACKENDS, record, run_model

import fairml
from fairml.data import Encoder, embedding
from fairml.data.embedding import TextModel
from fairml.errors import FairMLError
from fairml.folders import fits_folder
from fairml.spec import Label, OneOf
from fairml.spec.dataset import Text

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NOTES = ["Good work, good team", "poor work", None, "the team was poor", "Good zebra"]
LABEL = Label("y", OneOf("yes"))
STUDY = """
dataset reviews {{
  source "reviews.csv"
  label kept favorable "yes"
  protected sex privileged "m"
  text review {embed}
}}
experiment study on reviews {{
  classifier LogisticRegression
  mitigation Reweighing
  mitigation LEACE(by_class = true)
  select max accuracy
}}
"""


@pytest.fixture
def notes():
    table = {"x": [1, 2, 3, 6, 5], "note": NOTES, "y": ["yes", "no", "no", "no", "yes"]}
    return pd.DataFrame(table).to_csv(index=False)


def reviews(count):
    """Mostly one word tells the label. Each review also has a word of its own."""
    random = np.random.RandomState(0)
    kept = random.uniform(size=count) < 0.5
    word = np.where(kept ^ (random.uniform(size=count) < 0.15), "excellent", "dreadful")
    thing = random.choice(["work", "manners", "timekeeping"], count)
    return pd.DataFrame(
        {
            "review": [
                f"{w} {t}, says secret{n}" for n, (w, t) in enumerate(zip(word, thing, strict=True))
            ],
            "years": random.randint(10, size=count),
            "sex": random.choice(["f", "m"], count),
            "kept": np.where(kept, "yes", "no"),
        }
    )


@pytest.fixture
def counted(monkeypatch, tmp_path):
    """A stand-in for a model, and the texts that it was asked for."""
    asked = []

    def embed(_, texts):
        asked.extend(texts)
        return np.array([[len(text), text.count("o")] for text in texts], np.float32)

    monkeypatch.setenv("FAIRML_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(TextModel, "embed", embed)
    monkeypatch.setattr(TextModel, "named", lambda name: TextModel(name, f"of-{name}", False))
    return asked


def test_words_are_learnt_from_train_and_stay_sparse(read, notes):
    data = read(notes, label=LABEL, texts=[Text("note")])
    encoder = Encoder.fit(data, np.arange(4), (), "none")
    rows = encoder.rows(data, np.arange(5))
    # "good" is in two rows, but only one of them is a training row.
    assert [column.word for column in rows.columns] == [None, "poor", "team", "work"]
    texts = [note or "" for note in NOTES]
    direct = TfidfVectorizer(min_df=2, sublinear_tf=True).fit(texts[:4]).transform(texts)
    assert rows.is_sparse
    np.testing.assert_allclose(rows.features, np.c_[[1, 2, 3, 6, 5], direct.toarray()])
    np.testing.assert_allclose(encoder.means, rows.features[:4].mean(axis=0))
    assert "note" not in rows.table
    assert b"zebra" not in pickle.dumps((encoder, rows))
    np.testing.assert_array_equal(encoder.read({"x": 3, "note": None}).features, [[3, 0, 0, 0]])


def test_a_text_without_a_repeated_word_is_an_error_that_quotes_none(read):
    data = read("note,y\nalpha,yes\nbeta,no\n", label=LABEL, texts=[Text("note")])
    with pytest.raises(FairMLError, match='No word of the text "note"') as error:
        Encoder.fit(data, np.arange(2))
    assert "alpha" not in str(error.value)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_study_learns_from_words_and_writes_no_text(tmp_path, backend):
    table = reviews(600)
    table.to_csv(tmp_path / "reviews.csv", index=False)
    results = run_model(STUDY.format(embed=""), tmp_path, backend)
    assert {variant["status"] for variant in results["variants"]} == {"ok"}
    where = {"variant": "LogisticRegression", "split": "test", "metric": "accuracy"}
    assert record(results, "measures", **where)["value"] > 0.75
    written = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert not [path.name for path in written if b"secret" in path.read_bytes()]
    new = pd.DataFrame({"review": ["Excellent!", "just dreadful"], "years": 3})
    assert fairml.load(tmp_path / "out").predict(new)["prediction"].tolist() == ["yes", "no"]


def test_a_second_run_embeds_nothing_and_another_model_everything(read, notes, counted):
    def features(model, **options):
        data = read(notes, label=LABEL, texts=[Text("note", model)])
        encoder = Encoder.fit(data, np.arange(4), **options)
        assert encoder.provenance == [{"column": "note", "model": model, "revision": f"of-{model}"}]
        return encoder.rows(data, np.arange(5)).features[:, 1:].tolist()

    expected = [[len(note or ""), (note or "").count("o")] for note in NOTES]
    assert (features("a"), len(counted)) == (expected, 5)
    assert (features("a"), len(counted)) == (expected, 5)
    assert (features("b", cache=False), len(counted)) == (expected, 10)
    (stored,) = fits_folder().iterdir()
    assert b"zebra" not in stored.read_bytes()


def test_a_damaged_cache_only_costs_time(counted):
    model, texts = TextModel("a", "1", False), ["one", "four"]
    model.embed_cached(texts)
    (stored,) = fits_folder().iterdir()
    with sqlite3.connect(stored) as connection:
        connection.execute("UPDATE vectors SET vector = zeroblob(8) WHERE rowid = 1")
    connection.close()
    assert (model.embed_cached(texts).tolist(), len(counted)) == ([[3, 1], [4, 1]], 3)
    stored.write_bytes(bytes(4096))
    assert model.embed_cached(texts).tolist() == [[3, 1], [4, 1]]


@pytest.fixture(scope="module")
def transformer():
    return pytest.importorskip("sentence_transformers").SentenceTransformer(MODEL)


@pytest.mark.heavy
def test_a_vector_is_the_models_own_whatever_its_batch(transformer):
    texts = [*reviews(40)["review"], "", "short", "very " * 600]
    together = TextModel.named(MODEL).embed(texts)
    np.testing.assert_allclose(together, transformer.encode(texts, batch_size=1), atol=1e-6)
    # On several threads, the order of float32 sums follows the batch's size.
    np.testing.assert_allclose(TextModel.named(MODEL).embed(texts[3:4])[0], together[3], atol=1e-6)


@pytest.mark.heavy
def test_a_folders_model_is_saved_by_its_contents(transformer, tmp_path):
    transformer.save(str(tmp_path / "encoder"))
    reviews(300).to_csv(tmp_path / "reviews.csv", index=False)
    results = run_model(STUDY.format(embed='embed "encoder"'), tmp_path)
    assert TextModel.named(tmp_path / "encoder").revision in str(results["provenance"])
    saved = fairml.load(tmp_path / "out")
    new = pd.DataFrame({"review": ["excellent work", "dreadful work"], "years": 3})
    assert saved.predict(new)["prediction"].tolist() == ["yes", "no"]
    (tmp_path / "encoder" / "sentence_bert_config.json").write_text('{"max_seq_length": 3}')
    embedding._loaded.cache_clear()
    with pytest.raises(FairMLError, match="has changed"):
        saved.predict(new)
    with pytest.raises(FairMLError, match="not the folder of"):
        TextModel.named(tmp_path / "out")
