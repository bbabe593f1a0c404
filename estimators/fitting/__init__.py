"""Fitting and comparing any model that can give a likelihood."""
