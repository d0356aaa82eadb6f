"""Panels that compare losses: by epoch, by run, by degree and by penalty."""
