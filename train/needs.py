"""Refusing a run whose data or base is not here. Does not import torch, so that the refusal comes at once."""

from engine.models import pipelines
from train.data.pins import mark_of
from train.memory import trainable_base
from train.recipe import Recipe, Trains


def check_present(recipe: Recipe) -> None:
    for name in filter(None, [*recipe.all_datasets, recipe.validation_data]):
        mark_of(name, recipe)
    if recipe.trains == Trains.ADAPTER:
        pipelines.require_folder(trainable_base(recipe.base))
