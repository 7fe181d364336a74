"""Boltzbook."""
