"""Feeds changed files to every parser. Anything but a sound result or an AssistantError is a fault."""
