"""What is known of the code that a tool call never came to."""

from redteam_gate.core.steps import Course


class ForeseenCourse(Course, frozen=True, kw_only=True):
    """A course through code whose remaining statements have been read."""

    left_a_use: bool = False
    """One of them gives an argument to a call, which may act on it."""


def left_a_use(course: Course | None) -> bool:
    return isinstance(course, ForeseenCourse) and course.left_a_use
