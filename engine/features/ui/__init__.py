"""Menus: screens of widgets, the ready-made ones, and the player's settings."""
