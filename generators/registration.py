"""A backend as a target of `textx generate`."""

from textx import GeneratorDesc

from .backends import Backend


def textx_generator_for(backend: Backend) -> GeneratorDesc:
    return GeneratorDesc("fairml", backend.name, backend.title, None)
