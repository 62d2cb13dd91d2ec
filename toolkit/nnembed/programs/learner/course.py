"""The exercises that a learning kit gives a student."""

from nnembed.programs.gates.views.course import GateCourse


class LearnerCourse(GateCourse):
    """Has the exercises of gates, with a kit that starts untaught."""

    kit_is_trained = False
