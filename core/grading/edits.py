"""What an edit of an assignment means for the work that students have done, or have been shown."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from core.base.errors import Refusal
from core.grading.assignment import AssignmentDocument, Item, WrittenQuestion, secret_bytes
from core.grading.draws import has_draws
from core.grading.jobs import KeptVariant
from core.grading.questions import catalogue
from core.grading.variants import Recipe, recipe_of
from linsep.codec import Json


def new_ids(before: AssignmentDocument, after: AssignmentDocument) -> dict[str, str]:
    """By its old id, the id of each question that lives on. One that changes its type does not."""
    old = {question.id: question for question in before.questions}
    new = {question.id: question for question in after.questions}
    found: dict[str, str] = {}
    for index, question in enumerate(after.questions):
        # A `was` that the version before had too has done its work.
        is_spent = question.id in old and old[question.id].was == question.was
        if question.was is None or is_spent:
            continue
        if question.was not in old or question.was in found:
            message = f"should be one question's id in the version before: {', '.join(old)}"
            raise Refusal(message, f"questions[{index}].was")
        found[question.was] = question.id
    found |= {name: name for name in old.keys() & new.keys() - {*found, *found.values()}}
    for name in (each for each in old if each not in found):
        fresh = (q for q in after.questions if q.id not in found.values())
        if len(alike := [q.id for q in fresh if q.body | {"id": name} == old[name].body]) == 1:
            found[name] = alike[0]
    return {was: now for was, now in found.items() if old[was].type == new[now].type}


@dataclass
class Succession:
    """Where an edit takes the variants that students have been shown."""

    ids: dict[str, str]
    """As `new_ids` gives them."""
    redrawn: Collection[str] = ()
    """The new ids of the questions whose variants are all given out anew."""
    names: dict[str, str] = field(default_factory=dict)
    """By the name of a variant, that of its next form."""
    kept: dict[str, KeptVariant] = field(default_factory=dict)
    """Those next forms that the new document does not give by itself."""

    def carry(
        self,
        recipes: Mapping[str, Recipe],
        before: WrittenQuestion,
        after: WrittenQuestion,
        place: tuple[int, Item, str],
    ) -> None:
        """`recipes` are one question's, by name. `place` is its new index, item and seed."""
        index, item, seed = place
        for name, old in recipes.items():
            recipe = next_recipe(old, before, after)
            if (slot := _slot_of(recipe, after, item, seed)) is not None:
                self.names[name] = item.variant_name(slot)
            else:
                mark = secret_bytes(seed, "kept", recipe.model_dump()).hex()[:16]
                self.names[name] = f"{item.stamp}/kept-{mark}"
                self.kept[self.names[name]] = KeptVariant(index=index, recipe=recipe)


def next_recipe(old: Recipe, before: WrittenQuestion, after: WrittenQuestion) -> Recipe:
    """The student's own part of the question stays, and the rest follows the edit."""
    shared, entry = after.model_extra or {}, _next_entry(old, before, after)
    written = _with_draws_of(old.written, shared | entry | {"type": after.type})
    return Recipe(written=written, entry=entry, drawn_by=old.drawn_by)


def _next_entry(old: Recipe, before: WrittenQuestion, after: WrittenQuestion) -> dict[str, Json]:
    """Its corrected form, if the list of variants has one, and otherwise the entry as it was."""
    shared = after.model_extra or {}
    if not after.variants:
        return {} if shared | old.entry == shared else old.entry
    varying = {name for entry in after.variants for name in entry}
    own = {name: old.written[name] for name in varying & old.written.keys()} | old.entry
    for entry in after.variants:
        if shared | entry == shared | own:
            return entry
    public = {"prompt", *catalogue.class_of(old.written).public}
    corrections = {}
    for at, entry in enumerate(after.variants):
        was, now = shared | own, shared | entry
        changed = {name for name in was.keys() | now.keys() if was.get(name) != now.get(name)}
        if entry not in before.variants and (changed == {"prompt"} or not changed & public):
            corrections[at] = entry
    if len(corrections) == 1:
        return corrections.popitem()[1]
    at = before.variants.index(old.entry) if old.entry in before.variants else -1
    return corrections.get(at, own)


def _with_draws_of(old: Json, new: Json) -> Json:
    """`new`, but as in `old` wherever either draws a value."""
    if not has_draws(old) and not has_draws(new):
        return new
    if isinstance(old, dict) and isinstance(new, dict) and "draw" not in old | new:
        return {name: _with_draws_of(old.get(name, part), part) for name, part in new.items()}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(_with_draws_of, old, new))
    return old


def _slot_of(recipe: Recipe, question: WrittenQuestion, item: Item, seed: str) -> int | None:
    """The slot in which the question itself gives this variant, if there is one."""
    if has_draws(recipe.written):
        slot = int(recipe.drawn_by[-1])
        return slot if slot < item.slots and recipe_of(question, seed, slot) == recipe else None
    slot = question.variants.index(recipe.entry) if recipe.entry in question.variants else 0
    is_given = slot < item.slots and recipe_of(question, seed, slot).written == recipe.written
    return slot if is_given else None
