"""Every model type, as one parameter type."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Union

from pydantic import Field, TypeAdapter

from core.base.discovery import modules_in
from core.base.errors import Refusal
from core.learning import learners
from core.learning.learner import Learner

if TYPE_CHECKING:
    AnyLearner = Learner
else:
    _types = Union[*(module.LEARNER for module in modules_in(learners))]
    AnyLearner = Annotated[_types, Field(discriminator="type")]

learner_from_json = TypeAdapter[Learner](AnyLearner).validate_python


@contextmanager
def settings_at(field: str) -> Iterator[None]:
    """A learner's refusals name its own settings; this gives them their path within the job."""
    try:
        yield
    except Refusal as refusal:
        path = f"{field}.{refusal.field}" if refusal.field else field
        raise Refusal(refusal.message, path) from None
