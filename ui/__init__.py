"""Panels, menus, tools and viewport drawing."""
