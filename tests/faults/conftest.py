from tests.assistant.service.surroundings import clock, person, serve  # noqa: F401
