"""Reaches and localisations, for the adaptation models."""
