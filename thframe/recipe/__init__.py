"""Recipes: reading YAML, merging variants, and building checked components from them."""

from thframe.recipe.loading import RecipeSource, load_recipe, shipped_recipes
from thframe.recipe.recipe import Recipe

__all__ = ["Recipe", "RecipeSource", "load_recipe", "shipped_recipes"]
