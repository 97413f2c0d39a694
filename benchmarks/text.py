"""Training and embedding, against the plain loops and the direct call that do the same work.

    python benchmarks/text.py [--rows 10000] [--texts 1000]

It needs the extras `torch` and `embed`. Times are CPU seconds on one thread, the
least of three turns taken alternately.
"""

import argparse
import os
import tempfile
import time
from functools import partial

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from text_by_hand import train

from fairml import methods
from fairml.data.embedding import TextModel

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
METHODS = ("NeuralNetwork", "Adv", "DAdv", "FairBatch", "EO_CLA", "EO_GLB")
EPOCHS = 5
SENTENCE = "the team said that her work on this was late but thorough and worth another look"


def compare(name, ours, plain):
    times = []
    for function in (ours, plain) * 3:
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    first, second = min(times[::2]), min(times[1::2])
    print(f"| {name} | {first:.2f} s | {second:.2f} s | {first / second:.2f} |", flush=True)


def training(rows):
    random = np.random.RandomState(0)
    group, y = random.randint(2, size=(2, rows))
    X = (random.normal(size=(rows, 384)) + 0.1 * (y + group)[:, None]).astype(np.float32)
    batch_size = min(rows // 30, 1024)
    for name in METHODS:
        network = getattr(methods, name)(epochs=EPOCHS, batch_size=batch_size)
        ours = partial(network.fit, X, y, sensitive_features=group)
        compare(name, ours, partial(train, name, X, y, group, EPOCHS, batch_size))


def embedding(count):
    random = np.random.RandomState(0)
    words = SENTENCE.split()
    texts = [" ".join(random.choice(words, random.randint(5, 40))) for _ in range(count)]
    ours, direct = TextModel.named(MODEL), partial(SentenceTransformer(MODEL).encode, texts)
    ours.embed(texts[:1])

    def with_an_empty_cache():
        with tempfile.TemporaryDirectory() as os.environ["FAIRML_CACHE"]:
            ours.embed_cached(texts)

    compare("Embedding", with_an_empty_cache, direct)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--texts", type=int, default=1000)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print("| Work | FairML | Plain | Ratio |\n|---|---|---|---|")
    training(arguments.rows)
    embedding(arguments.texts)
